#include "executor/plugin/settings_plugin.hpp"

#include "analyzer/warmup/group_analyzer.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/access.hpp"
#include "executor/host/session.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/runtime_keeper.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/locations.hpp"
#include "executor/runtime/runtime.hpp"
#include "parser/quantity.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/main/settings.hpp>

namespace stoker {

namespace {

using namespace std::chrono_literals;

constexpr const char *HTTP_ADDRESS_SETTING = "stoker_http_address";
constexpr int64_t MAX_BACKGROUND_TASKS = 1024;

//! Checks a value and puts it in the options. Returns true if the runtime must be replaced for it to take effect.
using Apply = bool (*)(duckdb::DatabaseInstance &, const duckdb::Value &, RuntimeOptions &);

std::string TextOf(const duckdb::Value &value) {
    return value.IsNull() ? "" : value.ToString();
}

duckdb::Value GlobalValue(duckdb::DatabaseInstance &database, const char *setting) {
    duckdb::Value value;
    database.TryGetCurrentSetting(setting, value);
    return value;
}

void RequireGlobal(duckdb::SetScope scope) {
    if (scope != duckdb::SetScope::GLOBAL && scope != duckdb::SetScope::AUTOMATIC) {
        throw SqlError("this setting holds for the whole process. Use SET or SET GLOBAL");
    }
}

template <class Value>
bool Replace(Value &option, const Value &value) {
    return std::exchange(option, value) != value;
}

bool ApplyStore(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    return Replace(options.store, FoldCase(TextOf(value)));
}

bool ApplyRole(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    const auto role = FoldCase(TextOf(value));
    if (!role.empty() && role != "worker" && role != "client") {
        throw SqlError("stoker_role is 'worker' or 'client', not {}{}", QuoteString(TextOf(value)),
                       DidYouMean(role, {"worker", "client"}));
    }
    return Replace(options.is_worker, role.empty() ? std::nullopt : std::optional(role == "worker"));
}

bool ApplyCacheDirectory(duckdb::DatabaseInstance &database, const duckdb::Value &value, RuntimeOptions &options) {
    const auto directory = TextOf(value);
    if (directory.find("://") != std::string::npos) {
        throw SqlError("stoker_cache_directory must be on a local disk");
    }
    if (!directory.empty() && !MayUseDirectory(database, directory)) {
        throw SqlError("stoker_cache_directory cannot be {}: DuckDB's enable_external_access or disabled_filesystems "
                       "forbids it",
                       QuoteString(directory));
    }
    return Replace(options.cache_directory, directory);
}

bool ApplyCacheLocalFiles(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    options.settings->cache_local_files = !value.IsNull() && value.GetValue<bool>();
    return false;
}

Duration IntervalIn(const duckdb::Value &value, std::string_view setting) {
    const auto span = ParseSpan(TextOf(value));
    if (span.months != 0 || span.fixed < 1ms || span.fixed > 24h) {
        throw SqlError("{} must be from 1 millisecond to 1 day", setting);
    }
    return span.fixed;
}

bool ApplyPollInterval(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    options.settings->poll_interval = IntervalIn(value, "stoker_poll_interval");
    return false;
}

bool ApplyRemotePollInterval(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    options.settings->remote_poll_interval = IntervalIn(value, "stoker_remote_poll_interval");
    return false;
}

bool ApplyMaxBackgroundTasks(duckdb::DatabaseInstance &, const duckdb::Value &value, RuntimeOptions &options) {
    const auto count = value.IsNull() ? 0 : value.GetValue<int64_t>();
    if (count < 1 || count > MAX_BACKGROUND_TASKS) {
        throw SqlError("stoker_max_background_tasks must be from 1 to {}", MAX_BACKGROUND_TASKS);
    }
    options.settings->max_background_tasks = static_cast<uint32_t>(count);
    return false;
}

std::optional<HttpAddress> ReadHttpAddress(duckdb::DatabaseInstance &database, const duckdb::Value &value) {
    const auto text = TextOf(value);
    if (text.empty() || EqualsIgnoringCase(text, "off")) {
        return std::nullopt;
    }
    if (!duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(database)) {
        throw SqlError("stoker_http_address cannot be set while enable_external_access is off");
    }
    return HttpAddress::Parse(text);
}

void OnSetHttpAddress(duckdb::ClientContext &context, duckdb::SetScope scope, duckdb::Value &value) {
    try {
        RequireGlobal(scope);
        RuntimeKeeper::Of(*context.db)->ServeHttp(ReadHttpAddress(*context.db, value));
    } catch (const std::exception &error) {
        ThrowForUser(error);
    }
}

//! Only SET can check this: a name in the options of an opening database cannot be attached yet.
void CheckStore(duckdb::ClientContext &context, const std::string &name) {
    if (name.empty()) {
        return;
    }
    const auto attached = duckdb::DatabaseManager::Get(context).GetDatabase(name);
    if (!attached || attached->IsSystem()) {
        // The text is not repeated, since people put a connection string here.
        throw SqlError("stoker_store must name an attached database. ATTACH it first, and give its alias");
    }
    if (const auto type = attached->GetCatalog().GetCatalogType(); type != "postgres" && type != "duckdb") {
        throw SqlError("stoker_store must name a PostgreSQL or DuckDB database, and {} is a {} one", QuoteName(name),
                       type);
    }
}

template <Apply APPLY>
void OnSet(duckdb::ClientContext &context, duckdb::SetScope scope, duckdb::Value &value) {
    try {
        RequireGlobal(scope);
        if constexpr (APPLY == ApplyStore) {
            CheckStore(context, TextOf(value));
        }
        RuntimeKeeper::Of(*context.db)->Reconfigure([&](RuntimeOptions &options) {
            return APPLY(*context.db, value, options);
        });
        RuntimeOf(context)->SettingsChanged();
    } catch (const std::exception &error) {
        ThrowForUser(error);
    }
}

//! Other processes must know that this one serves the group before they wait for it.
void AnnounceGroup(duckdb::ClientContext &context, bool is_global, const std::string &group) {
    RuntimeKeeper::Of(*context.db)->NoteGroup(is_global ? nullptr : &context, group);
    if (const auto runtime = RuntimeOf(context); runtime->IsLoaded()) {
        runtime->Services().cluster.Flush(runtime->Stopping());
    }
}

void OnSetGroup(duckdb::ClientContext &context, duckdb::SetScope scope, duckdb::Value &value) {
    try {
        const auto runtime = RuntimeOf(context);
        if (!runtime->Catalog()->FindGroup(TextOf(value))) {
            runtime->SyncCatalog(runtime->Stopping());
        }
        const auto catalog = runtime->Catalog();
        const auto &group = ResolveGroup(*catalog, TextOf(value));
        AnnounceGroup(context, scope == duckdb::SetScope::GLOBAL, group.name);
        value = duckdb::Value(group.name);
    } catch (const std::exception &error) {
        ThrowForUser(error);
    }
}

template <Apply APPLY>
void AddSetting(duckdb::DatabaseInstance &database, RuntimeOptions &options, const char *name, const char *description,
                const duckdb::Value &default_value) {
    database.config.AddExtensionOption(name, description, default_value.type(), default_value, OnSet<APPLY>,
                                       duckdb::SetScope::GLOBAL);
    APPLY(database, GlobalValue(database, name), options);
}

} // namespace

std::shared_ptr<RuntimeKeeper> RegisterSettings(duckdb::DatabaseInstance &database, std::shared_ptr<Clock> clock) {
    RuntimeOptions options;
    options.clock = std::move(clock);
    options.settings = std::make_shared<Settings>();
    AddSetting<ApplyStore>(database, options, "stoker_store",
                           "The attached database that holds Stoker's definitions. PostgreSQL shares them", "");
    AddSetting<ApplyRole>(database, options, "stoker_role", "worker or client. Only workers refresh views", "");
    AddSetting<ApplyCacheDirectory>(database, options, "stoker_cache_directory",
                                    "Where cached blocks and lookup files go", "");
    AddSetting<ApplyCacheLocalFiles>(database, options, "stoker_cache_local_files",
                                     "Cache local files too, for a lake on a network mount",
                                     duckdb::Value::BOOLEAN(false));
    AddSetting<ApplyPollInterval>(database, options, "stoker_poll_interval",
                                  "How often to look for other processes' commits to a lake", "100 ms");
    AddSetting<ApplyRemotePollInterval>(
        database, options, "stoker_remote_poll_interval",
        "How often to poll the Iceberg tables, Delta tables and globs that are followed", "5 seconds");
    AddSetting<ApplyMaxBackgroundTasks>(database, options, "stoker_max_background_tasks",
                                        "The most tasks that run at once, over all pools",
                                        duckdb::Value::BIGINT(options.settings->max_background_tasks));
    database.config.AddExtensionOption(COMPUTE_GROUP_SETTING, "The compute group whose cache queries read through",
                                       duckdb::LogicalType::VARCHAR, std::string(DEFAULT_GROUP), OnSetGroup);
    database.config.AddExtensionOption(HTTP_ADDRESS_SETTING, "Where to serve the status page and metrics, or off",
                                       duckdb::LogicalType::VARCHAR, "off", OnSetHttpAddress, duckdb::SetScope::GLOBAL);

    auto keeper =
        RuntimeKeeper::Create(database, std::move(options), TextOf(GlobalValue(database, COMPUTE_GROUP_SETTING)));
    keeper->ServeHttp(ReadHttpAddress(database, GlobalValue(database, HTTP_ADDRESS_SETTING)));
    return keeper;
}

void EnterGroup(duckdb::ClientContext &context, const std::string &group) {
    AnnounceGroup(context, false, group);
    SetSessionValue(context, COMPUTE_GROUP_SETTING, group);
}

} // namespace stoker
