#include "executor/lookup/lookup_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/overloaded.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/lookup/index_refresher.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/store/store.hpp"

namespace stoker {

LookupService::LookupService(const LookupServices &services) : services(services) {}

LookupService::~LookupService() = default;

void LookupService::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    if (after.lookup_indexes.empty()) {
        feed_subscription.reset();
    } else if (!feed_subscription) {
        feed_subscription =
            services.feed.Subscribe([this] { std::ranges::for_each(Refreshers(), &IndexRefresher::Follow); });
    }
    Diff(before.lookup_indexes, after.lookup_indexes, [&](const std::string &key, const auto *old, const auto *now) {
        if (old && now && **old == **now) {
            return;
        }
        const auto added = now ? std::make_shared<IndexRefresher>(services, **now) : nullptr;
        std::unique_lock lock(mutex);
        const auto removed = refreshers.extract(key);
        if (added) {
            refreshers[key] = added;
        }
        lock.unlock();
        if (removed) {
            removed.mapped()->Stop();
        }
        if (added) {
            added->Follow();
        }
    });
}

void LookupService::Run(const LookupStep &step, StatementContext &statement) {
    const auto wait = [&](const WaitForLookupIndex &awaited) {
        const auto refresher = FindRefresher(awaited.table);
        if (!refresher) {
            throw SqlError("the lookup index on {} has been dropped", awaited.table.Display());
        }
        refresher->Wait(statement.stop);
    };
    std::visit(Overloaded{[&](const CreateIndexedTable &create) { CreateTable(create, statement); }, wait}, step);
}

void LookupService::CreateTable(const CreateIndexedTable &step, StatementContext &statement) {
    try {
        auto connection = services.connections.Open(statement.stop);
        connection.Adopt(statement.session);
        connection.Query(step.sql);
    } catch (const std::exception &) {
        services.store.Update([&](const CatalogSnapshot &catalog) -> std::vector<CatalogChange> {
            if (step.previous_index) {
                return {Put("replace", *step.previous_index)};
            }
            const auto *index = catalog.FindLookupIndex(step.table);
            return index ? std::vector{Erase(*index)} : std::vector<CatalogChange>();
        });
        throw;
    }
}

std::vector<LookupIndexStatus> LookupService::Status() const {
    const auto all = Refreshers();
    std::vector<LookupIndexStatus> statuses(all.size());
    std::ranges::transform(all, statuses.begin(), &IndexRefresher::Status);
    return statuses;
}

std::shared_ptr<LookupIndex> LookupService::Find(const TableRef &table) const {
    const auto refresher = FindRefresher(table);
    return refresher ? refresher->index : nullptr;
}

void LookupService::LoadAll(const TableRef &table) const {
    if (const auto refresher = FindRefresher(table)) {
        refresher->LoadAll();
    }
}

std::shared_ptr<IndexRefresher> LookupService::FindRefresher(const TableRef &table) const {
    const std::scoped_lock lock(mutex);
    const auto found = refreshers.find(table.Key());
    return found == refreshers.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<IndexRefresher>> LookupService::Refreshers() const {
    std::vector<std::shared_ptr<IndexRefresher>> all;
    const std::scoped_lock lock(mutex);
    all.reserve(refreshers.size());
    for (const auto &[key, refresher] : refreshers) {
        all.push_back(refresher);
    }
    return all;
}

} // namespace stoker
