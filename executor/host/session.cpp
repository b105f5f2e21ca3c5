#include "executor/host/session.hpp"

#include "executor/host/result_settings.hpp"
#include "executor/host/settings.hpp"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/main/database_path_and_type.hpp>
#include <duckdb/parser/parsed_data/attach_info.hpp>

namespace stoker {

namespace {

std::string SettingText(duckdb::ClientContext &context, const std::string &setting) {
    duckdb::Value value;
    return context.TryGetCurrentSetting(setting, value) && !value.IsNull() ? value.ToString() : "";
}

} // namespace

void SetSearchPath(duckdb::ClientContext &context, const std::vector<SearchPathEntry> &path) {
    duckdb::vector<duckdb::CatalogSearchEntry> entries;
    for (const auto &entry : path) {
        if (!entry.database.empty() && !entry.schema.empty()) {
            entries.emplace_back(entry.database, entry.schema);
        }
    }
    duckdb::ClientData::Get(context).catalog_search_path->Set(std::move(entries),
                                                              duckdb::CatalogSetPathType::SET_DIRECTLY);
}

SessionInfo ReadSession(duckdb::ClientContext &context) {
    SessionInfo session{{}, SettingText(context, "TimeZone"), SessionGroup(context), ChangedResultSettings(context)};
    const auto default_database = duckdb::DatabaseManager::GetDefaultDatabase(context);
    for (const auto &entry : duckdb::ClientData::Get(context).catalog_search_path->Get()) {
        const SearchPathEntry resolved{entry.catalog.empty() ? default_database : entry.catalog, entry.schema};
        const bool is_built_in = resolved.database == TEMP_CATALOG || resolved.database == SYSTEM_CATALOG;
        if (!is_built_in && std::ranges::find(session.search_path, resolved) == session.search_path.end()) {
            session.search_path.push_back(resolved);
        }
    }
    if (session.search_path.empty()) {
        session.search_path.push_back({default_database, DEFAULT_SCHEMA});
    }
    return session;
}

std::string SessionGroup(duckdb::ClientContext &context) {
    return SettingText(context, COMPUTE_GROUP_SETTING);
}

void SetSessionValue(duckdb::ClientContext &context, const std::string &setting, const duckdb::Value &value) {
    duckdb::ExtensionOption option;
    if (duckdb::DBConfig::GetConfig(context).TryGetExtensionOption(setting, option)) {
        context.config.user_settings.SetUserSetting(option.setting_index.GetIndex(), value);
    }
}

std::string AliasOf(duckdb::ClientContext &context, const duckdb::AttachInfo &attach) {
    if (!attach.name.empty()) {
        return attach.name;
    }
    auto path = attach.path;
    std::string type;
    duckdb::DBPathAndType::ExtractExtensionPrefix(path, type);
    return duckdb::AttachedDatabase::ExtractDatabaseName(path, duckdb::FileSystem::GetFileSystem(context));
}

} // namespace stoker
