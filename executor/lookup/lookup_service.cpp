#include "executor/lookup/lookup_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/overloaded.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/lookup/index_refresher.hpp"
#include "executor/lookup/keyed_table.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/storage/file_shelf.hpp"

namespace stoker {
namespace {

//! By then this process has opened the files that it needs, however old they are.
constexpr auto TIDYING_DELAY = std::chrono::hours(1);
constexpr auto MAX_UNUSED_AGE = std::chrono::days(7);

std::shared_ptr<FileShelf> OpenShelf(const std::filesystem::path &directory) {
    return directory.empty() ? nullptr
                             : std::make_shared<FileShelf>(directory, [] { return RowCache::CloseColdest(); });
}

} // namespace

LookupService::LookupService(const LookupServices &services)
    : services(services), shelf(OpenShelf(services.scratch_directory)) {
    services.cluster.OnDutiesChanged([this] { FollowAll(); });
}

LookupService::~LookupService() = default;

void LookupService::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    if (after.lookup_indexes.empty()) {
        feed_subscription.reset();
    } else if (!feed_subscription) {
        feed_subscription = services.feed.Subscribe([this] { FollowAll(); });
        RemoveForgottenFilesLater();
    }
    std::map<std::string, Refresher> changed;
    Diff(before.lookup_indexes, after.lookup_indexes, [&](const std::string &key, const auto *old, const auto *now) {
        if (!now) {
            changed[key] = nullptr;
        } else if (!old || **old != **now) {
            const auto table_key = (*now)->table.Key();
            auto &rows = tables[table_key];
            rows = rows ? rows : std::make_shared<RowCache>(shelf, table_key);
            changed[key] =
                std::make_shared<IndexRefresher>(services, std::make_shared<LookupIndex>(services, **now, rows));
        }
    });
    if (!changed.empty()) {
        ReviewTables(after);
    }
    for (const auto &[key, added] : changed) {
        Lock lock(mutex);
        const auto removed = refreshers.extract(key);
        if (added) {
            refreshers[key] = added;
        }
        lock.unlock();
        if (removed) {
            removed.mapped()->Stop();
            const auto &index = *removed.mapped()->index;
            if (!added || added->index->key_folder != index.key_folder) {
                index.RemoveKeysFromDisk();
            }
            if (!tables.contains(index.definition.table.Key())) {
                index.rows->RemoveAll();
            }
        }
    }
    if (!changed.empty() || before.groups != after.groups) {
        FollowAll();
    }
}

void LookupService::ReviewTables(const CatalogSnapshot &catalog) {
    std::map<std::string, std::pair<uint64_t, uint64_t>> limits;
    std::set<std::string> names;
    for (const auto &[key, index] : catalog.lookup_indexes) {
        auto &[disk_bytes, memory_bytes] = limits[index->table.Key()];
        disk_bytes = std::max(disk_bytes, index->options.max_disk_bytes);
        memory_bytes = std::max(memory_bytes, index->options.max_memory_bytes);
        names.insert(FoldCase(index->table.name));
    }
    std::erase_if(tables, [&](const auto &table) { return !limits.contains(table.first); });
    for (const auto &[key, rows] : tables) {
        rows->max_disk_bytes = limits[key].first;
        rows->max_memory_bytes = limits[key].second;
    }
    const Lock lock(mutex);
    table_names = std::move(names);
}

// An index that was dropped while no process of this host ran has left files that nobody knows the names of.
void LookupService::RemoveForgottenFilesLater() {
    const auto tidy = [this](const std::stop_token &) {
        {
            const Lock lock(mutex);
            tidying.reset();
        }
        RemoveForgottenFilesLater();
        shelf->RemoveUnusedFor(MAX_UNUSED_AGE);
    };
    const Lock lock(mutex);
    if (shelf && !tidying) {
        tidying = std::make_unique<Timer>(services.scheduler.After(
            TIDYING_DELAY, [this, tidy] { services.scheduler.Housekeep("remove forgotten lookup files", tidy); }));
    }
}

void LookupService::FollowAll() const {
    std::ranges::for_each(Refreshers(), &IndexRefresher::Follow);
}

void LookupService::Run(const LookupStep &step, StatementContext &statement) {
    const auto create = [&](const CreateIndexedTable &table) { CreateKeyedTable(table, services, statement); };
    const auto wait = [&](const WaitForLookupIndex &awaited) {
        const auto refresher = FindRefresher(awaited.index);
        if (!refresher) {
            throw SqlError("the {} has been dropped", awaited.index.Title());
        }
        refresher->Wait(statement.stop);
    };
    std::visit(Overloaded{create, wait}, step);
}

std::vector<LookupIndexStatus> LookupService::Status() const {
    const auto all = Refreshers();
    std::vector<LookupIndexStatus> statuses(all.size());
    std::ranges::transform(all, statuses.begin(), &IndexRefresher::Status);
    // A table's first index takes all that the table uses, less the keys of the others.
    for (size_t first = 0, i = 0; i < all.size(); i++) {
        const auto &rows = all[i]->index->rows;
        first = all[first]->index->rows == rows ? first : i;
        auto &shared = statuses[first];
        if (i == first) {
            shared.disk_bytes = rows->budget.Used(Resource::DISK);
            shared.memory_bytes = rows->budget.Used(Resource::MEMORY);
        } else {
            shared.disk_bytes -= std::min(shared.disk_bytes, statuses[i].disk_bytes);
            shared.memory_bytes -= std::min(shared.memory_bytes, statuses[i].memory_bytes);
        }
    }
    return statuses;
}

bool LookupService::IsReady() const {
    return std::ranges::none_of(Refreshers(), &IndexRefresher::IsLoading);
}

bool LookupService::MayIndex(std::string_view table_name) const {
    const Lock lock(mutex);
    return !table_names.empty() && table_names.contains(FoldCase(table_name));
}

std::vector<std::shared_ptr<LookupIndex>> LookupService::IndexesOn(const TableRef &table) const {
    const auto key = table.Key();
    std::vector<std::shared_ptr<LookupIndex>> indexes;
    const Lock lock(mutex);
    for (auto next = refreshers.lower_bound(key); next != refreshers.end() && next->first.starts_with(key); ++next) {
        // A name with a quote in it can begin with another table's key.
        if (const auto &index = next->second->index; index->definition.table == table) {
            indexes.push_back(index);
        }
    }
    return indexes;
}

void LookupService::LoadAll(const LookupIndex &index) const {
    if (const auto refresher = FindRefresher(index.definition)) {
        refresher->LoadAll();
    }
}

void LookupService::Demand(const LookupIndex &index, bool lacks) const {
    if (const auto refresher = FindRefresher(index.definition)) {
        refresher->Demand(lacks);
    }
}

LookupService::Refresher LookupService::FindRefresher(const LookupIndexDefinition &index) const {
    const auto key = index.Key();
    const Lock lock(mutex);
    const auto found = refreshers.find(key);
    return found == refreshers.end() ? nullptr : found->second;
}

std::vector<LookupService::Refresher> LookupService::Refreshers() const {
    std::vector<Refresher> all;
    const Lock lock(mutex);
    all.reserve(refreshers.size());
    for (const auto &[key, refresher] : refreshers) {
        all.push_back(refresher);
    }
    return all;
}

} // namespace stoker
