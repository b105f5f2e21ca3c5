#include "executor/views/view_session.hpp"

#include "executor/host/databases.hpp"
#include "executor/host/errors.hpp"
#include "parser/diagnostics/sql_error.hpp"
#include "parser/diagnostics/sql_text.hpp"

#include <condition_variable>
#include <random>

namespace stoker {

namespace {

constexpr int MAX_CONFLICTS = 10;

ViewDefinition LocatedOrThrow(const ViewDefinition &view, const Databases &databases) {
    for (const auto *table : {&view.table, &view.Storage()}) {
        if (!databases.Find(table->database_id)) {
            throw SqlError("database {} is not attached", QuoteNameIfNeeded(table->database));
        }
    }
    return Located(view, databases);
}

//! Inlined rows would pile up in the lake's catalog, and deleting them does not conflict as dropping a file does.
void TurnOffInlining(duckdb::ClientContext &context) {
    duckdb::ExtensionOption option;
    if (duckdb::DBConfig::GetConfig(context).TryGetExtensionOption("ducklake_default_data_inlining_row_limit",
                                                                   option)) {
        context.config.user_settings.SetUserSetting(option.setting_index.GetIndex(), duckdb::Value::UBIGINT(0));
    }
}

//! In real time, since it waits for another transaction and not for the calendar.
void PauseAfterConflict(int conflicts, const std::stop_token &stop) {
    std::random_device random;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const std::chrono::milliseconds pause(std::uniform_int_distribution(1 << conflicts, 2 << conflicts)(random));
    std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
}

} // namespace

ViewSession::ViewSession(const ServiceContext &services, const ViewDefinition &definition, const std::stop_token &stop)
    : services(services), stop(stop), view(LocatedOrThrow(definition, services.databases)),
      connection(OpenViewSession(services, view, stop)), states(connection, view.Storage()) {
    TurnOffInlining(*connection.Native().context);
}

void ViewSession::Transact(const std::function<bool()> &body) {
    for (int conflicts = 0;; PauseAfterConflict(conflicts, stop)) {
        try {
            Transaction transaction(connection);
            if (body()) {
                transaction.Commit();
            }
            return;
        } catch (const std::exception &error) {
            if (!IsConflict(error) || ++conflicts == MAX_CONFLICTS) {
                throw;
            }
        }
    }
}

void ViewSession::Announce(const TableRef &table, std::string_view action) {
    if (!LakeIdIn(table.database_id).empty()) {
        const auto message = fmt::format("{} materialized view {}.{}", action, QuoteNameIfNeeded(view.table.schema),
                                         QuoteNameIfNeeded(view.table.name));
        connection.Execute(fmt::format("CALL system.main.ducklake_set_commit_message({}, 'stoker', {})",
                                       QuoteString(table.database), QuoteString(message)));
    }
}

void ViewSession::SetComment() {
    if (view.comment) {
        connection.Execute(fmt::format("COMMENT ON {} {} IS {}", view.target ? "VIEW" : "TABLE", view.table.Sql(),
                                       QuoteString(*view.comment)));
    }
}

} // namespace stoker
