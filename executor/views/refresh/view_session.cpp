#include "executor/views/refresh/view_session.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/session.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"

#include <boost/scope/scope_exit.hpp>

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
    SetSessionValue(context, "ducklake_default_data_inlining_row_limit", duckdb::Value::UBIGINT(0));
}

void PauseAfterConflict(int conflicts, const std::stop_token &stop) {
    std::random_device random;
    const std::chrono::milliseconds pause(std::uniform_int_distribution(1 << conflicts, 2 << conflicts)(random));
    SleepUnlessStopped(pause, stop);
}

} // namespace

void CommitWhole(Transaction &transaction, BackgroundConnection &connection, const std::stop_token &stop) {
    ThrowIfStopped(stop);
    connection.StopOn({});
    const boost::scope::scope_exit listen_again([&] { connection.StopOn(stop); });
    transaction.Commit();
}

ViewSession::ViewSession(const ViewServices &services, const ViewDefinition &definition,
                         BackgroundConnection &connection, const std::stop_token &stop)
    : stop(stop), view(LocatedOrThrow(definition, services.databases)), connection(connection),
      states(connection, view.Storage()), services(services) {
    AdoptSessionOf(view, services.databases, connection);
    TurnOffInlining(*connection.Native().context);
}

void ViewSession::Transact(const std::function<bool()> &body) {
    for (int conflicts = 0;; PauseAfterConflict(conflicts, stop)) {
        try {
            Transaction transaction(connection);
            if (body()) {
                RequireChangeIsWanted();
                CommitWhole(transaction, connection, stop);
            }
            return;
        } catch (const std::exception &error) {
            if (!IsConflict(error) || ++conflicts == MAX_CONFLICTS) {
                throw;
            }
        }
    }
}

//! Another process may have finished the change and made the next. If it does so after this, the commit conflicts.
void ViewSession::RequireChangeIsWanted() const {
    if (view.phase == ViewPhase::READY || !services.cluster.IsShared()) {
        return;
    }
    const auto catalog = services.store.Reload(stop);
    if (const auto *current = catalog->FindView(view.table); !current || !current->IsAtSameStep(view)) {
        throw SqlError("another process has changed materialized view {}", view.table.Display());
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
