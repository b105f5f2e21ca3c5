#include "executor/lookup/row_cache.hpp"

#include "executor/host/waiting.hpp"
#include "executor/storage/file_shelf.hpp"

#include <set>
#include <system_error>

namespace stoker {
namespace {

//! The caches of all databases, since they share the process's budget.
struct AllCaches {
    //! Never destroyed: a database may outlive the process's statics.
    static AllCaches &Get() {
        static auto *const all = new AllCaches();
        return *all;
    }

    Mutex mutex;
    std::set<RowCache *> caches STOKER_GUARDED_BY(mutex);
};

//! Null unless they are open, and as they were written.
std::shared_ptr<const RowFile> CheckedRows(DataFile &file, const BuildTerms &terms) {
    auto rows = file.Rows();
    if (rows && file.last_checked < terms.began) {
        if (!rows->Bytes().IsUnchanged()) {
            file.Forget(rows);
            return nullptr;
        }
        file.last_checked = terms.began;
    }
    return rows;
}

} // namespace

RowCache::RowCache(std::shared_ptr<FileShelf> shelf, const std::string &table_key)
    : shelf(std::move(shelf)), folder("rows of " + table_key) {
    auto &all = AllCaches::Get();
    const Lock lock(all.mutex);
    all.caches.insert(this);
}

RowCache::~RowCache() {
    auto &all = AllCaches::Get();
    const Lock lock(all.mutex);
    all.caches.erase(this);
}

uint64_t RowCache::Now() {
    static std::atomic<uint64_t> ticks{0};
    return ++ticks;
}

bool RowCache::CloseColdest(uint64_t used_before) {
    auto &all = AllCaches::Get();
    const Lock lock(all.mutex);
    std::multimap<uint64_t, RowCache *> coldest_first;
    for (auto *cache : all.caches) {
        coldest_first.emplace(cache->ColdestUse(), cache);
    }
    return std::ranges::any_of(coldest_first,
                               [&](const auto &entry) { return entry.second->EvictOne(used_before, true); });
}

Space RowCache::MakeSpace(const BuildTerms &terms, std::string key_folder) {
    const auto reclaim = [this, before = terms.evict_before](Shortage shortage) {
        return shortage == Shortage::PROCESS ? CloseColdest(before) : EvictOne(before, shortage == Shortage::DISK);
    };
    const bool holds_rows = key_folder == folder;
    return {.budget = budget,
            .max_disk_bytes = terms.max_disk_bytes,
            .max_memory_bytes = terms.max_memory_bytes,
            .shelf = terms.is_on_disk ? shelf.get() : nullptr,
            .folder = std::move(key_folder),
            .holds_rows = holds_rows,
            .reclaim = reclaim,
            .make_way = [this, holds_rows, limit = terms.max_disk_bytes](uint64_t size_bytes) {
                MakeWay(size_bytes, limit, holds_rows);
            }};
}

Space RowCache::RowSpace(const BuildTerms &terms) {
    return MakeSpace(terms, folder);
}

// The budget counts only open files. Closed ones stay on the disk for as long as the limit has room for them.
void RowCache::MakeWay(uint64_t size_bytes, uint64_t limit_bytes, bool is_for_rows) {
    const auto row_bytes = budget.Used(Resource::ROW_FILES);
    const auto key_bytes = std::max(budget.Used(Resource::DISK), row_bytes) - row_bytes;
    const auto coming_bytes = is_for_rows ? size_bytes : 0;
    const auto room_bytes = limit_bytes - std::min(limit_bytes, key_bytes + coming_bytes);
    Lock lock(mutex);
    if (!folder_bytes || *folder_bytes > room_bytes) {
        lock.unlock();
        const auto left_bytes = shelf->Trim(folder, room_bytes);
        lock.lock();
        folder_bytes = left_bytes;
    }
    *folder_bytes += coming_bytes;
}

std::shared_ptr<DataFile> RowCache::Share(ListedFile listed, std::string name) {
    const Lock lock(mutex);
    auto &entry = files[name];
    auto file = entry.lock();
    if (!file) {
        entry = file = std::make_shared<DataFile>(std::move(listed), std::move(name));
    }
    return file;
}

std::shared_ptr<const RowFile> RowCache::Find(const TableVersion &version, size_t place, const BuildTerms &terms) {
    const auto &file = version.files[place];
    auto rows = CheckedRows(*file, terms);
    return rows ? rows : OpenRows(file, terms);
}

std::shared_ptr<const RowFile> RowCache::OpenRows(const std::shared_ptr<DataFile> &file, const BuildTerms &terms) {
    try {
        auto region = RowSpace(terms).Open(file->name);
        if (!region) {
            return nullptr;
        }
        auto rows = std::make_shared<const RowFile>(*std::move(region), false);
        Keep(file, rows, terms);
        return rows;
    } catch (const NoRoom &) {
        return nullptr;
    } catch (const std::system_error &) {
        return nullptr;
    }
}

std::shared_ptr<const RowFile> RowCache::Load(const TableVersion &version, size_t place, TableReader &reader,
                                              const BuildTerms &terms) {
    const auto &file = version.files[place];
    const auto building = LockUnlessStopped(file->building, reader.check_stop);
    if (auto rows = Find(version, place, terms)) {
        return rows;
    }
    const auto &layout = version.shape->layout;
    const auto space = RowSpace(terms);
    const auto row_count = version.RowCount(place);
    // Nothing is evicted for rows that could never fit.
    if (row_count * layout.Width() + version.keys.SizeBytes() > space.StoreLimit()) {
        return nullptr;
    }
    std::shared_ptr<const RowFile> rows;
    try {
        RowWriter writer(space.Begin(file->name, row_count * layout.Width()), row_count, layout);
        reader.Scan(file->listed, version.shape->AllColumns(), [&](duckdb::DataChunk &chunk) { writer.Append(chunk); });
        rows = std::move(writer).Finish();
    } catch (const NoRoom &) {
        return nullptr;
    } catch (const std::system_error &) {
        // A failing disk must not fail a query. A refresh shows it, and is retried.
        if (!terms.is_blocking) {
            throw;
        }
        return nullptr;
    }
    Keep(file, rows, terms);
    ++*terms.builds;
    return rows;
}

void RowCache::Keep(const std::shared_ptr<DataFile> &file, std::shared_ptr<const RowFile> rows,
                    const BuildTerms &terms) {
    file->last_checked = terms.began;
    file->misses = 0;
    file->ExchangeRows(std::move(rows));
    const Lock lock(mutex);
    open.emplace(file->last_used, file);
}

uint64_t RowCache::ColdestUse() {
    const Lock lock(mutex);
    return open.empty() ? UINT64_MAX : open.begin()->first;
}

bool RowCache::EvictOne(uint64_t used_before, bool is_on_disk) {
    // These are freed after the lock is released.
    std::shared_ptr<DataFile> file;
    std::shared_ptr<const RowFile> rows;
    const Lock lock(mutex);
    for (auto entry = open.begin(); entry != open.end() && entry->first < used_before;) {
        file = entry->second.lock();
        rows = file ? file->Rows() : nullptr;
        if (!rows) {
            entry = open.erase(entry);
        } else if (const uint64_t last_used = file->last_used; last_used > entry->first) {
            open.emplace(last_used, file);
            entry = open.erase(entry);
        } else if (rows.use_count() > 2 || is_on_disk != (rows->Bytes().File() != nullptr)) {
            // Two owners are the file and this copy. Evicting rows that a probe holds would free nothing.
            ++entry;
        } else {
            open.erase(entry);
            file->Forget(rows);
            return true;
        }
    }
    return false;
}

void RowCache::Sweep(const BuildTerms &terms) {
    std::vector<std::string> names;
    {
        const Lock lock(mutex);
        const auto has_ended = [](const auto &entry) { return entry.second.expired(); };
        std::erase_if(open, has_ended);
        std::erase_if(files, has_ended);
        for (const auto &[name, file] : files) {
            names.push_back(name);
        }
    }
    if (terms.is_on_disk) {
        shelf->RemoveAllBut(folder, names);
        MakeWay(0, terms.max_disk_bytes, false);
    }
}

void RowCache::RemoveAll() {
    if (shelf) {
        shelf->RemoveFolder(folder);
    }
}

} // namespace stoker
