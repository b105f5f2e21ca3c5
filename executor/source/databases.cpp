#include "executor/source/databases.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/remote/formats.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

bool HasNoHistory(duckdb::AttachedDatabase &database) {
    const bool is_lake = IsLake(database) && !IsPinnedLake(database);
    return !is_lake && !database.IsSystem() && database.GetVisibility() != duckdb::AttachVisibility::HIDDEN;
}

} // namespace

Databases::Databases(Connections &connections, LakeFeed &feed, std::string home_alias)
    : connections(connections), feed(feed), home_alias(std::move(home_alias)) {}

std::optional<DatabaseInfo> Databases::Find(const std::string &database_id) const {
    if (database_id == GLOB_DATABASE_ID) {
        return DatabaseInfo{.id = database_id, .type = "files", .read_only = true, .is_polled = true};
    }
    std::optional<std::string> alias;
    if (const auto lake_id = LakeIdIn(database_id); !lake_id.empty()) {
        alias = feed.AliasOf(std::string(lake_id));
    } else {
        alias = database_id == HOME_DATABASE_ID ? home_alias : database_id.substr(AliasDatabaseId("").size());
    }
    auto database = alias ? FindByAlias(*alias) : std::nullopt;
    // The alias may since have gone to a database of another kind.
    return database && database->id == database_id ? database : std::nullopt;
}

std::optional<DatabaseInfo> Databases::FindByAlias(const std::string &alias) const {
    const auto attached = duckdb::DatabaseManager::Get(connections.Database()).GetDatabase(alias);
    if (!attached || attached->IsSystem()) {
        return std::nullopt;
    }
    DatabaseInfo database{{}, attached->GetName(), attached->GetCatalog().GetCatalogType(), attached->IsReadOnly()};
    if (IsPinnedLake(*attached)) {
        database.type = "ducklake snapshot";
    }
    if (!database.IsLake()) {
        database.id = IdOfPlainDatabase(alias);
        database.is_polled = RemoteFormatOf(connections.Database(), {database.id, database.alias}) != nullptr;
    } else if (const auto lake_id = feed.LakeIdOf(alias)) {
        database.id = LakeDatabaseId(*lake_id);
    } else {
        return std::nullopt;
    }
    return database;
}

std::vector<SearchPathEntry> Databases::LocateSearchPath(const std::vector<TableRef> &schemas) const {
    std::vector<SearchPathEntry> path;
    for (const auto &schema : schemas) {
        if (const auto located = Locate(schema)) {
            path.push_back({located->database, located->schema});
        }
    }
    return path;
}

DatabaseStates Databases::WithoutHistory() const {
    DatabaseStates states{{std::string(GLOB_DATABASE_ID), {.read_only = true}}};
    for (const auto &attached : duckdb::DatabaseManager::Get(connections.Database()).GetDatabases()) {
        if (HasNoHistory(*attached)) {
            const auto &alias = attached->GetName();
            states[IdOfPlainDatabase(alias)] = {alias, attached->oid, attached->IsReadOnly()};
        }
    }
    return states;
}

bool Databases::IsWithoutHistory(const std::string &alias) const {
    const auto attached = duckdb::DatabaseManager::Get(connections.Database()).GetDatabase(alias);
    return attached && HasNoHistory(*attached);
}

std::string Databases::IdOfPlainDatabase(const std::string &alias) const {
    return EqualsIgnoringCase(alias, home_alias) ? std::string(HOME_DATABASE_ID) : AliasDatabaseId(alias);
}

std::optional<TableRef> Databases::Locate(TableRef table) const {
    const auto database = Find(table.database_id);
    if (!database) {
        return std::nullopt;
    }
    table.database = database->alias;
    return table;
}

} // namespace stoker
