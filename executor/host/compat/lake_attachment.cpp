#include "executor/host/compat/lake_attachment.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_catalogs.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

std::string AttachOption(const duckdb::AttachedDatabase &database, std::string_view name) {
    for (const auto &[key, value] : database.GetAttachOptions()) {
        if (EqualsIgnoringCase(key, name)) {
            return value.ToString();
        }
    }
    return {};
}

} // namespace

duckdb::AttachedDatabase *FindLake(duckdb::ClientContext &session, const std::string &alias) {
    auto database = duckdb::DatabaseManager::Get(session).GetDatabase(session, alias);
    return database && IsLake(*database) ? database.get() : nullptr;
}

std::string DataPathOf(const duckdb::AttachedDatabase &lake) {
    const auto tag = lake.tags.find("data_path");
    return tag == lake.tags.end() ? "" : tag->second;
}

bool IsPinnedLake(duckdb::AttachedDatabase &database) {
    return IsLake(database) &&
           !(AttachOption(database, "snapshot_version").empty() && AttachOption(database, "snapshot_time").empty());
}

std::vector<LakeAttachment> ListLakeAttachments(duckdb::DatabaseInstance &database) {
    std::vector<LakeAttachment> lakes;
    for (const auto &attached : duckdb::DatabaseManager::Get(database).GetDatabases()) {
        if (IsLake(*attached) && !IsPinnedLake(*attached)) {
            lakes.push_back({attached->oid, attached->GetName(), DataPathOf(*attached),
                             attached->GetCatalog().IsEncrypted(), attached->IsReadOnly()});
        }
    }
    return lakes;
}

} // namespace stoker
