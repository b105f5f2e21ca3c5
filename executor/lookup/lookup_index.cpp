#include "executor/lookup/lookup_index.hpp"

#include "executor/host/access.hpp"
#include "executor/host/compat/table_function_call.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/waiting.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/lake_feed.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>

#include <map>
#include <set>

namespace stoker {
namespace {

//! Past this, a change is dated with the one before it, which errs on the side of being stale.
constexpr size_t MAX_DATED_CHANGES = 1024;
constexpr uint64_t REPLACEMENT_FACTOR = 2;

bool Supersedes(const TableVersion &version, const LookupIndex::Version &other) {
    return !other || !version.moment.IsComparableTo(other->moment) || version.moment.snapshot >= other->moment.snapshot;
}

bool HasDeletes(const TableVersion &version) {
    return std::ranges::any_of(version.keys.Files(), [](const LiveFile &file) { return file.deleted.Size() != 0; });
}

void RequireRoomForKeys(uint64_t size_bytes, const Space &space) {
    if (size_bytes > space.StoreLimit()) {
        throw NoRoom("the keys exceed " + space.DescribeStoreLimit());
    }
}

} // namespace

LookupIndex::LookupIndex(const LookupServices &services, LookupIndexDefinition index)
    : definition(std::move(index)), lake_id(LakeIdIn(definition.table.database_id)), services(services),
      is_probed_async(definition.options.async) {}

LookupIndex::Version LookupIndex::VersionFor(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                             const std::shared_ptr<const TableShape> &shape,
                                             const LookupOptions &options) {
    const auto moment = MomentOf(context, table);
    const auto terms = TermsFor(options);
    Version version;
    if (options.async) {
        is_probed_async = true;
        version = FindRecent(moment, *shape, options.max_staleness);
        if (version && version->moment.snapshot < moment.snapshot && HasLostFiles(context, *version)) {
            version = nullptr;
        }
    }
    if (!version) {
        version = FindExact(moment, *shape);
        if (!version) {
            TableReader reader(context, table);
            version = Build(reader, moment, shape, terms, {});
        }
        if (options.async || !is_probed_async || !Get(published)) {
            Publish(version);
        }
    }
    RequireRoomForKeys(version->keys.SizeBytes(), rows.MakeSpace(terms));
    return version;
}

void LookupIndex::Refresh(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, bool load_all,
                          const std::stop_token &stop) {
    const auto moment = MomentOf(context, table);
    TableReader reader(context, table);
    const auto shape = std::make_shared<const TableShape>(reader.BindData(), FindKeyColumns(table, definition));
    auto terms = TermsFor(definition.options);
    terms.is_blocking = false;
    const auto version = Build(reader, moment, shape, terms, stop);
    const auto load_the_rest = [&] {
        terms.evict_before = 0;
        for (const auto &file : version->files) {
            rows.Load(file, *version, reader, terms);
        }
    };
    if (is_probed_async) {
        BuildReplacements(reader, *version, terms);
        if (load_all) {
            load_the_rest();
        }
    }
    Publish(version);
    if (load_all) {
        // The version that was just let go may have made room.
        load_the_rest();
    }
}

LakeMoment LookupIndex::MomentOf(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table) const {
    auto lake = services.feed.Find(lake_id);
    lake = lake ? lake : services.feed.Sync(lake_id, {});
    const auto snapshot = CallTableFunction(context, "ducklake_current_snapshot", {table.catalog.GetName()});
    return {table.catalog.GetAttached().oid, lake ? lake->epoch : 0, snapshot[0][0].GetValue<SnapshotId>()};
}

const LakeTable *LookupIndex::FindTable(const LakeState &lake) const {
    const auto *name = lake.names.Find(definition.table.schema, definition.table.name);
    return name ? lake.tables.Find(name->id) : nullptr;
}

bool LookupIndex::IsUnchanged(const LakeMoment &one, const LakeMoment &other) const {
    if (!one.IsComparableTo(other) || one == other) {
        return one == other;
    }
    const auto lake = services.feed.Find(lake_id);
    const auto *table = lake ? FindTable(*lake) : nullptr;
    const auto [first, last] = std::minmax(one.snapshot, other.snapshot);
    return table && lake->epoch == one.epoch && lake->snapshot_id >= last && table->touched_snapshot <= first;
}

LookupIndex::Version LookupIndex::Get(const Version &which) const {
    const std::scoped_lock lock(mutex);
    return which;
}

LookupIndex::Version LookupIndex::FindExact(const LakeMoment &moment, const TableShape &shape) const {
    for (auto version : {Get(newest), Get(published)}) {
        if (version && *version->shape == shape && IsUnchanged(version->moment, moment)) {
            return version;
        }
    }
    return nullptr;
}

LookupIndex::Version LookupIndex::FindRecent(const LakeMoment &moment, const TableShape &shape,
                                             Duration max_staleness) {
    auto version = Get(published);
    if (!version || *version->shape != shape || !version->moment.IsComparableTo(moment)) {
        return nullptr;
    }
    if (version->moment.snapshot >= moment.snapshot || IsUnchanged(version->moment, moment)) {
        return version;
    }
    // The feed may not have seen this snapshot yet, or may be failing.
    NoteChange(moment.snapshot);
    const std::scoped_lock lock(mutex);
    return Lag() < max_staleness ? published : nullptr;
}

// Cleaning up deletes the files of expired snapshots together, so one file speaks for the others.
bool LookupIndex::HasLostFiles(duckdb::ClientContext &context, const TableVersion &version) const {
    const auto lake = services.feed.Find(lake_id);
    const auto *table = lake ? FindTable(*lake) : nullptr;
    if (!table || table->touched_snapshot <= version.moment.snapshot) {
        return false;
    }
    std::set<std::string_view> unread;
    for (const auto &file : version.files) {
        if (!file->Rows()) {
            unread.insert(file->listed.info.path);
        }
    }
    for (auto live = table->data_files.begin(); !unread.empty() && live != table->data_files.end(); ++live) {
        unread.erase(live->second.path);
    }
    return !unread.empty() && !duckdb::FileSystem::GetFileSystem(context).FileExists(std::string(*unread.begin()));
}

LookupIndex::Version LookupIndex::Build(TableReader &reader, const LakeMoment &moment,
                                        const std::shared_ptr<const TableShape> &shape, const BuildTerms &terms,
                                        const std::stop_token &stop) {
    const auto lock = LockUnlessStopped(building, reader.check_stop);
    if (auto version = FindExact(moment, *shape)) {
        return version;
    }
    if (terms.is_blocking && refusal && terms.max_disk_bytes <= refusal->max_disk_bytes &&
        terms.max_memory_bytes <= refusal->max_memory_bytes && IsUnchanged(refusal->moment, moment)) {
        throw NoRoom(refusal->reason);
    }
    const auto space = rows.MakeSpace(terms);
    const auto lake = services.feed.Find(lake_id);
    if (const auto *table = lake ? FindTable(*lake) : nullptr) {
        uint64_t row_count = 0;
        for (const auto &[id, file] : table->data_files) {
            row_count += file.row_count;
        }
        RequireRoomForKeys(KeyRun::SizeFor(row_count), space);
    }
    while (true) {
        try {
            return BuildOnNewest(reader, moment, shape, space, stop);
        } catch (const NoRoom &error) {
            // The new keys may fit alone, and else the index would never move again.
            if (terms.is_blocking || !Get(newest)) {
                refusal = {moment, terms.max_disk_bytes, terms.max_memory_bytes, error.what()};
                throw;
            }
            Clear();
        }
    }
}

LookupIndex::Version LookupIndex::BuildOnNewest(TableReader &reader, const LakeMoment &moment,
                                                const std::shared_ptr<const TableShape> &shape, const Space &space,
                                                const std::stop_token &stop) {
    const auto base = Get(newest);
    auto lake = services.feed.Find(lake_id);
    // Catching up costs less than reading every delete file again.
    if (base && HasDeletes(*base) && lake && lake->error.empty() && lake->snapshot_id < moment.snapshot) {
        lake = services.feed.Sync(lake_id, stop);
    }
    const bool is_covered = lake && lake->epoch == moment.epoch && lake->snapshot_id >= moment.snapshot;
    auto version = BuildVersion(reader, moment, shape, base.get(), is_covered ? FindTable(*lake) : nullptr, space);
    const std::scoped_lock lock(mutex);
    if (Supersedes(*version, newest)) {
        newest = version;
    }
    return version;
}

// A cached file is replaced when it ends, and also when a new file holds newer rows for its keys, as after an upsert.
void LookupIndex::BuildReplacements(TableReader &reader, const TableVersion &next, BuildTerms terms) {
    const auto previous = Get(published);
    if (!previous || previous.get() == &next) {
        return;
    }
    std::set<uint32_t> replaced;
    std::map<uint32_t, uint64_t> last_use_of_successor;
    // In bytes of lookup files, which do not depend on how well a data file happened to compress.
    uint64_t allowance = 0;
    for (const auto &[new_place, old_place] : next.keys.Overlaps(previous->keys)) {
        const auto &old_file = *previous->files[old_place];
        if (const auto old_rows = old_file.Rows()) {
            allowance += replaced.insert(old_place).second ? REPLACEMENT_FACTOR * old_rows->SizeBytes() : 0;
            auto &last_use = last_use_of_successor[new_place];
            last_use = std::max<uint64_t>(last_use, old_file.last_used);
        }
    }
    std::vector<std::pair<uint32_t, uint64_t>> successors(last_use_of_successor.begin(), last_use_of_successor.end());
    std::ranges::stable_sort(successors, std::greater(), &std::pair<uint32_t, uint64_t>::second);
    for (const auto &[place, last_use] : successors) {
        const auto &file = next.files[place];
        const auto expected_bytes = std::max(file->keys->row_count * next.shape->layout.Width(), file->size_bytes);
        if (!file->Rows() && expected_bytes <= allowance) {
            file->last_used = terms.evict_before = last_use;
            const auto built = rows.Load(file, next, reader, terms);
            allowance -= built ? std::min(built->SizeBytes(), allowance) : 0;
        }
    }
}

void LookupIndex::Publish(Version version) {
    // The old version is freed with the argument, after the lock is released.
    const std::scoped_lock lock(mutex);
    if (Supersedes(*version, published)) {
        std::erase_if(changes, [&](const Change &change) { return change.snapshot <= version->moment.snapshot; });
        published.swap(version);
    }
}

void LookupIndex::NoteChange(SnapshotId snapshot) {
    const std::scoped_lock lock(mutex);
    const auto known = !changes.empty() ? changes.back().snapshot : published ? published->moment.snapshot : -1;
    if (snapshot <= known) {
        return;
    }
    if (changes.size() == MAX_DATED_CHANGES) {
        changes.back().snapshot = snapshot;
    } else {
        changes.push_back({snapshot, services.clock.Uptime()});
    }
}

void LookupIndex::NoteQuiet(SnapshotId touched, SnapshotId through) {
    const std::scoped_lock lock(mutex);
    if (published && touched <= published->moment.snapshot) {
        std::erase_if(changes, [&](const Change &change) { return change.snapshot <= through; });
    }
}

Duration LookupIndex::Lag() const {
    return changes.empty() ? Duration::zero() : services.clock.Uptime() - changes.front().noted_at;
}

void LookupIndex::Clear() {
    std::array<Version, 2> freed;
    const std::scoped_lock lock(mutex);
    freed = {std::move(newest), std::move(published)};
    changes.clear();
}

BuildTerms LookupIndex::TermsFor(const LookupOptions &options) const {
    auto &database = services.connections.Database();
    const auto lake = services.feed.Find(lake_id);
    // A lookup file is plain text, so an encrypted lake's must not reach the disk.
    const bool may_write = lake && !lake->encrypted && MayUseDirectory(database, services.scratch_directory);
    return {options.max_disk_bytes, options.max_memory_bytes, may_write ? services.scratch_directory : ""};
}

LookupIndexStatus LookupIndex::Status() const {
    LookupIndexStatus status{.definition = definition,
                             .disk_bytes = rows.budget.Used(Resource::DISK),
                             .memory_bytes = rows.budget.Used(Resource::MEMORY),
                             .probes = probes,
                             .hits = hits,
                             .blocking_builds = rows.blocking_builds,
                             .background_builds = rows.background_builds};
    const auto lake = services.feed.Find(lake_id);
    if (lake) {
        status.definition.table.database = lake->alias;
    }
    const auto version = Get(published);
    if (version) {
        status.snapshot = version->moment.snapshot;
        for (const auto &file : version->files) {
            status.data_files += file->listed.IsInlined() ? 0 : 1;
            status.cached_files += !file->listed.IsInlined() && file->Rows() ? 1 : 0;
        }
    }
    // Commits to other tables leave the version as good as new.
    if (version && lake && lake->snapshot_id >= version->moment.snapshot &&
        IsUnchanged(version->moment, {version->moment.attachment, lake->epoch, lake->snapshot_id})) {
        status.snapshot = lake->snapshot_id;
    } else {
        const std::scoped_lock lock(mutex);
        status.lag = Lag();
    }
    return status;
}

} // namespace stoker
