#include "executor/lookup/row_cache.hpp"

#include "executor/host/waiting.hpp"

#include <system_error>

namespace stoker {

Space RowCache::MakeSpace(const BuildTerms &terms) {
    const auto reclaim = [this, in_memory = terms.directory.empty(), before = terms.evict_before](Resource resource) {
        return in_memory == (resource == Resource::MEMORY) && EvictOne(before);
    };
    return {budget, terms.max_disk_bytes, terms.max_memory_bytes, terms.directory, reclaim};
}

std::shared_ptr<const RowFile> RowCache::Load(const std::shared_ptr<DataFile> &file, const TableVersion &version,
                                              TableReader &reader, const BuildTerms &terms) {
    const auto building = LockUnlessStopped(file->building, reader.check_stop);
    if (auto rows = file->Rows()) {
        return rows;
    }
    const auto &layout = version.shape->layout;
    const auto space = MakeSpace(terms);
    // Nothing is evicted for rows that could never fit.
    if (file->keys->row_count * layout.Width() + version.keys.SizeBytes() > space.StoreLimit()) {
        return nullptr;
    }
    const auto store = [&](size_t size_bytes) { return space.Store(size_bytes); };
    std::shared_ptr<RowFile> rows;
    try {
        rows = std::make_shared<RowFile>(file->keys->row_count, layout, store);
        reader.Scan(file->listed, version.shape->AllColumns(),
                    [&](duckdb::DataChunk &chunk) { rows->Append(chunk, layout, store); });
    } catch (const NoRoom &) {
        return nullptr;
    } catch (const std::system_error &) {
        // A full disk must not fail a query. A refresh shows it, and is retried.
        if (!terms.is_blocking) {
            throw;
        }
        return nullptr;
    }
    rows->RequireFull();
    file->ExchangeRows(rows);
    ++(terms.is_blocking ? blocking_builds : background_builds);
    const std::scoped_lock lock(mutex);
    std::erase_if(cached, [](const auto &entry) { return entry.expired(); });
    cached.push_back(file);
    return rows;
}

bool RowCache::EvictOne(uint64_t used_before) {
    std::shared_ptr<DataFile> oldest;
    {
        const std::scoped_lock lock(mutex);
        auto place = cached.end();
        for (auto entry = cached.begin(); entry != cached.end(); ++entry) {
            // Two owners are the file and this copy. Evicting rows that a probe holds would free nothing.
            if (auto file = entry->lock(); file && file->last_used < used_before && file->Rows().use_count() == 2) {
                used_before = file->last_used;
                oldest = std::move(file);
                place = entry;
            }
        }
        if (!oldest) {
            return false;
        }
        cached.erase(place);
    }
    oldest->ExchangeRows(nullptr);
    return true;
}

} // namespace stoker
