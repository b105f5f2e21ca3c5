#include "executor/host/served_settings.hpp"

#include "common/mutex.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/connection_settings.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/session.hpp"
#include "executor/host/statement_text.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parser/parsed_data/alter_database_info.hpp>
#include <duckdb/parser/parsed_data/attach_info.hpp>
#include <duckdb/planner/operator/logical_simple.hpp>

namespace stoker {

struct SessionSettings {
    //! Unique in the process.
    uint64_t session = 0;
    ConnectionSettings settings;
};

namespace {

using Snapshot = std::shared_ptr<const SessionSettings>;

constexpr const char *STATE_KEY = "stoker_connection_settings";

thread_local Snapshot thread_settings;

//! Whose settings serve what. Thread-safe.
class Patrons {
public:
    void NoteDefinition(const std::string &definition, const Snapshot &settings) {
        const Lock lock(mutex);
        if (settings->settings.IsEmpty()) {
            creators.erase(definition);
        } else {
            creators[definition] = settings;
        }
    }

    void ForgetDefinition(const std::string &definition) {
        const Lock lock(mutex);
        creators.erase(definition);
    }

    void NoteAttach(const std::string &alias, const Snapshot &settings) {
        const Lock lock(mutex);
        attachers[FoldCase(alias)] = settings;
        users.erase(FoldCase(alias));
    }

    //! The old name keeps its entries, since the statement may yet fail.
    void NoteRename(const std::string &alias, const std::string &new_alias) {
        const Lock lock(mutex);
        for (auto *patrons : {&attachers, &users}) {
            if (const auto found = patrons->find(FoldCase(alias)); found != patrons->end()) {
                (*patrons)[FoldCase(new_alias)] = found->second;
            }
        }
    }

    void NoteUse(const std::string &alias, const Snapshot &settings) {
        const Lock lock(mutex);
        users[FoldCase(alias)] = settings;
    }

    void NoteChange(const Snapshot &changed) {
        const Lock lock(mutex);
        if (const auto digest = changed->settings.EndpointDigest()) {
            by_endpoint[*digest] = changed;
        }
        for (auto *patrons : {&creators, &attachers, &users}) {
            for (auto &[key, known] : *patrons) {
                // A session may attach first, and say where the files are afterwards.
                const bool takes_first_host = patrons == &attachers && !known->settings.NamesHost();
                if (known->session == changed->session &&
                    (takes_first_host || known->settings.HasSameHosts(changed->settings))) {
                    known = changed;
                }
            }
        }
    }

    [[nodiscard]] Snapshot Find(const ServedDefinition &definition, const std::vector<std::string> &databases,
                                const std::vector<std::string> &lakes) const {
        const Lock lock(mutex);
        if (const auto creator = creators.find(definition.key); creator != creators.end()) {
            return creator->second;
        }
        if (const auto same =
                definition.endpoint_digest ? by_endpoint.find(*definition.endpoint_digest) : by_endpoint.end();
            same != by_endpoint.end()) {
            return same->second;
        }
        const auto attacher = FirstIn(attachers, lakes);
        return attacher ? attacher : FirstIn(users, databases);
    }

private:
    using ByKey = std::map<std::string, Snapshot>;

    static Snapshot FirstIn(const ByKey &patrons, const std::vector<std::string> &aliases) {
        for (const auto &alias : aliases) {
            if (const auto found = patrons.find(FoldCase(alias));
                found != patrons.end() && !found->second->settings.IsEmpty()) {
                return found->second;
            }
        }
        return nullptr;
    }

    mutable Mutex mutex;
    ByKey creators STOKER_GUARDED_BY(mutex);
    ByKey attachers STOKER_GUARDED_BY(mutex);
    ByKey users STOKER_GUARDED_BY(mutex);
    //! The latest session to have each s3_endpoint, by its digest.
    std::map<uint64_t, Snapshot> by_endpoint STOKER_GUARDED_BY(mutex);
};

//! One user's session. Its settings are read only after a statement that may have changed them.
class SettingsWatcher final : public duckdb::ClientContextState {
public:
    explicit SettingsWatcher(duckdb::ClientContext &context) : context(context) {
        static std::atomic<uint64_t> last_session{0};
        current = std::make_shared<const SessionSettings>(++last_session);
    }

    void Read() {
        current = std::make_shared<const SessionSettings>(current->session, ConnectionSettings::Of(context));
        InstanceState<Patrons>(*context.db)->NoteChange(current);
    }

    //! A session that names a host may be busy with another store, and use this database only in passing.
    void NoteUse(const std::string &alias) const {
        if (!current->settings.IsEmpty() && !current->settings.NamesHost()) {
            InstanceState<Patrons>(*context.db)->NoteUse(alias, current);
        }
    }

    void OnAlter(const duckdb::AlterInfo &alter) const {
        if (alter.type != duckdb::AlterType::ALTER_DATABASE) {
            return;
        }
        // A name that is taken fails the statement, and must keep its own settings.
        if (const auto &name = alter.Cast<duckdb::RenameDatabaseInfo>().new_name;
            !duckdb::DatabaseManager::Get(context).GetDatabase(name)) {
            InstanceState<Patrons>(*context.db)->NoteRename(alter.catalog, name);
        }
    }

    void OnPlan(const duckdb::LogicalOperator &plan, const duckdb::StatementProperties &properties) {
        using enum duckdb::LogicalOperatorType;
        if (plan.type == LOGICAL_SET || plan.type == LOGICAL_RESET) {
            may_have_changed = true;
        } else if (plan.type == LOGICAL_ATTACH) {
            OnAttach(plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::AttachInfo>());
        } else if (plan.type == LOGICAL_ALTER) {
            OnAlter(plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::AlterInfo>());
        }
        for (const auto &[alias, identity] : properties.read_databases) {
            NoteUse(alias);
        }
        for (const auto &[alias, modification] : properties.modified_databases) {
            NoteUse(alias);
        }
    }

    duckdb::RebindQueryInfo OnExecutePrepared(duckdb::ClientContext &, duckdb::PreparedStatementCallbackInfo &info,
                                              duckdb::RebindQueryInfo) override {
        may_have_changed =
            may_have_changed || info.prepared_statement.statement_type == duckdb::StatementType::SET_STATEMENT;
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }

    void QueryEnd() override {
        if (std::exchange(may_have_changed, false)) {
            Read();
        }
    }
    using ClientContextState::QueryEnd;

    Snapshot current;

private:
    //! Before it runs, since work on the database may start the moment that it is there.
    void OnAttach(const duckdb::AttachInfo &info) const {
        const auto alias = AliasOf(context, info);
        if (info.on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT ||
            !duckdb::DatabaseManager::Get(context).GetDatabase(alias)) {
            InstanceState<Patrons>(*context.db)->NoteAttach(alias, current);
        } else {
            NoteUse(alias);
        }
    }

    duckdb::ClientContext &context;
    bool may_have_changed = false;
};

duckdb::shared_ptr<SettingsWatcher> WatcherOf(duckdb::ClientContext &context) {
    return context.registered_state->Get<SettingsWatcher>(STATE_KEY);
}

//! Marks a background connection that has settings, so that the others are spared the search for some to clear.
constexpr const char *SERVED_KEY = "stoker_served";

void Apply(const ConnectionSettings &settings, duckdb::ClientContext &context) {
    if (!settings.IsEmpty()) {
        context.registered_state->GetOrCreate<duckdb::ClientContextState>(SERVED_KEY);
    }
    if (context.registered_state->Get<duckdb::ClientContextState>(SERVED_KEY)) {
        settings.ApplyTo(context);
    }
}

} // namespace

void Serve(BackgroundConnection &connection, const ServedDefinition &definition,
           const std::vector<std::string> &databases) {
    auto &context = *connection.Native().context;
    auto lakes = databases;
    std::erase_if(lakes, [&](const std::string &alias) {
        const auto database = duckdb::DatabaseManager::Get(context).GetDatabase(alias);
        return !database || !IsLake(*database);
    });
    const bool is_statements = thread_settings && !thread_settings->settings.IsEmpty();
    const auto patron =
        is_statements ? thread_settings : InstanceState<Patrons>(*context.db)->Find(definition, databases, lakes);
    auto settings = patron ? patron->settings : ConnectionSettings();
    if (definition.endpoint_digest && !settings.EndpointDigest()) {
        settings.RequireEndpoint(*definition.endpoint_digest, context);
    }
    Apply(settings, context);
}

std::optional<uint64_t> NoteDefinedBySession(duckdb::DatabaseInstance &database, const ServedDefinition &definition) {
    if (!thread_settings) {
        return std::nullopt;
    }
    InstanceState<Patrons>(database)->NoteDefinition(definition.key, thread_settings);
    return thread_settings->settings.EndpointDigest();
}

void ForgetDefinition(duckdb::DatabaseInstance &database, const std::string &key) {
    InstanceState<Patrons>(database)->ForgetDefinition(key);
}

void WatchConnectionSettings(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<SettingsWatcher>(STATE_KEY, context);
}

void OfferSettingsToAttached(duckdb::ClientContext &context) {
    if (const auto watcher = WatcherOf(context)) {
        watcher->Read();
        for (const auto &database : duckdb::DatabaseManager::Get(context).GetDatabases()) {
            if (!watcher->current->settings.IsEmpty()) {
                InstanceState<Patrons>(*context.db)->NoteAttach(database->GetName(), watcher->current);
            }
            watcher->NoteUse(database->GetName());
        }
    }
}

void NoteSettingsOfPlan(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan,
                        const duckdb::StatementProperties &properties) {
    if (const auto watcher = WatcherOf(context)) {
        watcher->OnPlan(plan, properties);
    }
}

Snapshot ServedSessionOf(duckdb::ClientContext &context) {
    const auto watcher = WatcherOf(context);
    if (!watcher) {
        return nullptr;
    }
    // Which databases the statement is about is not known yet.
    if (!watcher->current->settings.IsEmpty()) {
        const StatementText text(context.GetCurrentQuery());
        for (const auto &database : duckdb::DatabaseManager::Get(context).GetDatabases()) {
            const auto &alias = database->GetName();
            if (text.Mentions(alias) || alias == duckdb::DatabaseManager::GetDefaultDatabase(context)) {
                watcher->NoteUse(alias);
            }
        }
    }
    return watcher->current;
}

void ServeOnThisThread(Snapshot session) {
    thread_settings = std::move(session);
}

bool ThisThreadServesSession() {
    return thread_settings != nullptr;
}

void ServeThisThreadsSession(duckdb::ClientContext &context) {
    if (thread_settings) {
        Apply(thread_settings->settings, context);
    }
}

} // namespace stoker
