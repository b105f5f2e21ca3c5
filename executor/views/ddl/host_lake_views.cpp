#include "executor/views/ddl/host_lake_views.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/views/plan/view_plan.hpp"
#include "executor/views/refresh/run_state_table.hpp"

#include <set>

namespace stoker {
namespace {

//! The names of the run states that belong to the store's views, under their old names too.
std::set<std::string> StateTablesOf(const CatalogSnapshot &catalog, const std::string &database_id) {
    std::set<std::string> names;
    for (const auto &[key, view] : catalog.views) {
        for (const auto *known : {view.get(), view->previous.get()}) {
            if (known && known->Storage().database_id == database_id) {
                names.insert(StateTableName(*known));
            }
        }
    }
    return names;
}

StoredView AsStored(const DefinitionInLake &stored, const Databases &databases) {
    return {stored.view.id, Located(stored.view, databases), stored.is_redacted};
}

//! The feed's names say whether the lake need be asked at all.
std::vector<StoredView> UnscheduledIn(const ViewServices &services, const LakeState &lake,
                                      const CatalogSnapshot &catalog, const std::stop_token &stop) {
    const auto database_id = LakeDatabaseId(lake.id);
    const auto known = StateTablesOf(catalog, database_id);
    std::vector<TableRef> others;
    for (const auto *schema : OWN_SCHEMAS) {
        lake.names.Scan({schema, true}, [&](const LakeName &name) {
            if (!known.contains(name.name)) {
                others.push_back({database_id, lake.alias, name.schema, name.name});
            }
        });
    }
    std::vector<std::pair<TableRef, std::string>> comments;
    if (others.empty()) {
        return {};
    }
    auto connection = services.connections.Open(stop);
    const Transaction transaction(connection);
    connection.WithContext([&](duckdb::ClientContext &context) {
        for (const auto &table : others) {
            if (const auto entry = FindEntry(context, table); entry && !entry->comment.IsNull()) {
                comments.emplace_back(table, entry->comment.ToString());
            }
        }
    });
    std::vector<StoredView> views;
    for (const auto &[table, comment] : comments) {
        const auto stored = DecodeLakeDefinition(comment, table, services.databases);
        if (stored && stored->view.table.database_id == database_id && StateTableName(stored->view) == table.name) {
            auto found = AsStored(*stored, services.databases);
            if (LookUpTable(connection, found.definition->table)) {
                views.push_back(std::move(found));
            }
        }
    }
    return views;
}

} // namespace

std::optional<StoredView> HostLakeViews::Find(const ViewDefinition &named) {
    if (!named.Storage().IsInLake() || !services.databases.Find(named.Storage().database_id)) {
        return std::nullopt;
    }
    const auto view = Located(named, services.databases);
    auto connection = services.connections.Open(stop);
    const Transaction transaction(connection);
    // A name in another database, such as one in memory, may have gone while the rows and their state stayed.
    const bool is_name_beside = view.table.database_id == view.Storage().database_id;
    if (!LookUpTable(connection, is_name_beside ? view.table : view.Storage())) {
        return std::nullopt;
    }
    RunStateTable states(connection, view.Storage());
    if (const auto stored = states.ReadDefinition(view, services.databases)) {
        auto found = AsStored(*stored, services.databases);
        found.definition->table = view.table;
        return found;
    }
    const auto state = states.Read(view);
    return state ? std::optional(StoredView{state->view_id}) : std::nullopt;
}

std::vector<StoredView> HostLakeViews::Unscheduled(const CatalogSnapshot &catalog, const std::string &database_id) {
    const std::string lake_id(LakeIdIn(database_id));
    if (database_id.empty()) {
        services.feed.Sync(stop);
    } else if (!lake_id.empty()) {
        services.feed.Sync(lake_id, stop);
    }
    std::vector<StoredView> views;
    for (const auto &[id, lake] : services.feed.States()) {
        try {
            if ((database_id.empty() || id == lake_id) && lake->error.empty()) {
                std::ranges::move(UnscheduledIn(services, *lake, catalog, stop), std::back_inserter(views));
            }
        } catch (const std::exception &error) {
            // One lake that has just gone must not hide the views of the others.
            if (IsInterrupt(error) || !database_id.empty()) {
                throw;
            }
            LogFailure("could not list a lake's views", error);
        }
    }
    std::ranges::sort(views, {}, [](const StoredView &view) { return view.definition->table.Display(); });
    return views;
}

} // namespace stoker
