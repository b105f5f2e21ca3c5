#include "executor/source/host_table_resolver.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/planner/binder.hpp>

namespace stoker {

namespace {

duckdb::optional_ptr<duckdb::SchemaCatalogEntry> FindSchema(duckdb::ClientContext &context, const TableRef &table) {
    return duckdb::Catalog::GetCatalog(context, table.database)
        .GetSchema(context, table.schema, duckdb::OnEntryNotFound::RETURN_NULL);
}

std::vector<std::string> DatabaseAliases(duckdb::ClientContext &context) {
    std::vector<std::string> aliases;
    for (const auto &database : duckdb::DatabaseManager::Get(context).GetDatabases()) {
        if (!database->IsSystem() && database->GetVisibility() != duckdb::AttachVisibility::HIDDEN) {
            aliases.push_back(database->GetName());
        }
    }
    return aliases;
}

} // namespace

HostTableResolver::HostTableResolver(Connections &connections, const Databases &databases, LakeFeed &feed,
                                     const SessionInfo &session, std::stop_token stop)
    : connection(connections.Open(stop)), databases(databases), feed(feed), session(session), stop(std::move(stop)) {
    connection.Adopt(session);
}

std::vector<SearchPathEntry> HostTableResolver::SchemasFor(const NameParts &name) {
    if (name.size() == 1) {
        return session.search_path;
    }
    if (name.size() == 3) {
        return {{name[0], name[1]}};
    }
    std::string database;
    std::string schema = name[0];
    std::vector<SearchPathEntry> schemas;
    connection.WithContext([&](duckdb::ClientContext &context) {
        duckdb::Binder::BindSchemaOrCatalog(context, database, schema);
        std::ranges::copy_if(session.search_path, std::back_inserter(schemas), [&](const SearchPathEntry &entry) {
            return EqualsIgnoringCase(database.empty() ? entry.schema : entry.database, name[0]);
        });
        if (schemas.empty() && database.empty()) {
            schemas.push_back({session.search_path.front().database, schema});
        } else if (schemas.empty()) {
            schemas.push_back({database, duckdb::Catalog::GetCatalog(context, database).GetDefaultSchema()});
        }
    });
    return schemas;
}

std::vector<TableRef> HostTableResolver::Candidates(const NameParts &name) {
    std::vector<TableRef> candidates;
    for (const auto &entry : SchemasFor(name)) {
        if (const auto database = databases.FindByAlias(entry.database)) {
            candidates.push_back({database->id, database->alias, entry.schema, name.back()});
        }
    }
    return candidates;
}

std::optional<TableInfo> HostTableResolver::FindTable(const NameParts &name) {
    std::optional<TableInfo> found;
    for (const auto &candidate : Candidates(name)) {
        connection.WithContext([&](duckdb::ClientContext &context) { found = DescribeTable(context, candidate); });
        if (found) {
            break;
        }
    }
    return found;
}

TableRef HostTableResolver::PlaceTable(const NameParts &name) {
    const auto place = SchemasFor(name).front();
    if (EqualsIgnoringCase(place.database, TEMP_CATALOG) || EqualsIgnoringCase(place.database, SYSTEM_CATALOG)) {
        throw SqlError("Stoker keeps nothing in the {} database. Name another one", FoldCase(place.database));
    }
    const auto database = databases.FindByAlias(place.database);
    TableRef table;
    connection.WithContext([&](duckdb::ClientContext &context) {
        if (!database) {
            throw SqlError("no attached database is named {}{}", QuoteName(place.database),
                           DidYouMean(place.database, DatabaseAliases(context)));
        }
        table = {database->id, database->alias, place.schema, name.back()};
        if (const auto schema = FindSchema(context, table)) {
            table.schema = schema->name;
            return;
        }
        auto similar = name.size() == 2 ? DatabaseAliases(context) : std::vector<std::string>();
        duckdb::Catalog::GetCatalog(context, table.database)
            .ScanSchemas(context, [&](duckdb::SchemaCatalogEntry &schema) { similar.push_back(schema.name); });
        throw SqlError("database {} has no schema named {}{}", QuoteName(table.database), QuoteName(place.schema),
                       DidYouMean(place.schema, similar));
    });
    return table;
}

std::string HostTableResolver::SuggestTable(const NameParts &name) {
    std::vector<std::string> names;
    for (const auto &candidate : Candidates(name)) {
        if (const auto lake_id = LakeIdIn(candidate.database_id); !lake_id.empty()) {
            if (const auto lake = feed.Sync(std::string(lake_id), stop)) {
                lake->names.Scan({candidate.schema, true}, [&](const LakeName &entry) { names.push_back(entry.name); });
            }
            continue;
        }
        connection.WithContext([&](duckdb::ClientContext &context) {
            if (auto schema = FindSchema(context, candidate)) {
                schema->Scan(context, duckdb::CatalogType::TABLE_ENTRY,
                             [&](duckdb::CatalogEntry &entry) { names.push_back(entry.name); });
            }
        });
    }
    return DidYouMean(name.back(), names);
}

std::optional<DatabaseInfo> HostTableResolver::FindDatabase(const std::string &database_id) {
    return databases.Find(database_id);
}

std::optional<DatabaseInfo> HostTableResolver::FindDatabaseByAlias(const std::string &alias) {
    return databases.FindByAlias(alias);
}

} // namespace stoker
