#include "executor/host/compat/lake_catalogs.hpp"

#include "common/sql_text.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/main/settings.hpp>

#include <filesystem>

namespace stoker {

namespace {

//! The catalog file of a lake or of its metadata, or nothing for a server's.
std::string CatalogFile(duckdb::AttachedDatabase &database) {
    auto &catalog = database.GetCatalog();
    const auto type = catalog.GetCatalogType();
    if (type != "ducklake" && type != "sqlite" && type != "duckdb") {
        return {};
    }
    auto path = database.IsSystem() || catalog.InMemory() ? "" : catalog.GetDBPath();
    for (const std::string_view prefix : {"sqlite:", "duckdb:"}) {
        path.erase(0, path.starts_with(prefix) ? prefix.size() : 0);
    }
    std::error_code missing;
    return path.empty() ? "" : std::filesystem::canonical(path, missing).string();
}

bool IsNamedMetadataOf(const duckdb::AttachedDatabase &metadata, duckdb::AttachedDatabase &lake) {
    const auto names_it = [&](const auto &option) {
        return EqualsIgnoringCase(option.first, "metadata_catalog") &&
               EqualsIgnoringCase(option.second.ToString(), metadata.GetName());
    };
    return IsLake(lake) && (EqualsIgnoringCase(metadata.GetName(), "__ducklake_metadata_" + lake.GetName()) ||
                            std::ranges::any_of(lake.GetAttachOptions(), names_it));
}

} // namespace

bool IsLake(duckdb::AttachedDatabase &database) {
    return database.GetCatalog().GetCatalogType() == "ducklake";
}

AttachedDatabases WithItsCatalog(const duckdb::shared_ptr<duckdb::AttachedDatabase> &database) {
    const auto file = CatalogFile(*database);
    AttachedDatabases related{database};
    for (auto &other : duckdb::DatabaseManager::Get(database->GetDatabase()).GetDatabases()) {
        if (other != database && (IsNamedMetadataOf(*database, *other) || IsNamedMetadataOf(*other, *database) ||
                                  (!file.empty() && file == CatalogFile(*other)))) {
            related.push_back(std::move(other));
        }
    }
    return related;
}

std::string MetadataDatabaseOf(duckdb::ClientContext &context) {
    // DuckLake sets both of these before its first query. A user would need a query to set either.
    const auto &path = duckdb::ClientData::Get(context).catalog_search_path->GetSetPaths();
    const bool is_lakes =
        path.size() == 1 && context.config.user_settings.IsSet(duckdb::CatalogErrorMaxSchemasSetting::SettingIndex);
    return is_lakes ? path.front().catalog : "";
}

} // namespace stoker
