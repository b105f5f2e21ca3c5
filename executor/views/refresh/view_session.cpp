#include "executor/views/refresh/view_session.hpp"

#include "analyzer/views/query_text.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "common/backoff.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/commit_turns.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/session.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/plan/view_plan.hpp"
#include "executor/views/refresh/view_databases.hpp"

#include <boost/scope/scope_exit.hpp>

namespace stoker {
namespace {

constexpr int MAX_CONFLICTS = 10;
constexpr Backoff AFTER_CONFLICT{std::chrono::milliseconds(4), std::chrono::seconds(1)};

ViewDefinition LocatedOrThrow(const ViewDefinition &view, const Databases &databases) {
    for (const auto *table : {&view.table, &view.Storage()}) {
        if (!databases.Find(table->database_id)) {
            throw SqlError("database {} is not attached", QuoteNameIfNeeded(table->database));
        }
    }
    return Located(view, databases);
}

//! A refresh nearly always finds that the lake has moved on, and DuckLake would then sleep for up to 100 ms.
CommitTurns::Turn TakeCommitTurn(BackgroundConnection &connection, const TableRef &table) {
    auto &context = *connection.Native().context;
    SetSessionValue(context, "ducklake_retry_wait_ms", duckdb::Value::UBIGINT(2));
    SetSessionValue(context, "ducklake_retry_backoff", duckdb::Value::DOUBLE(1.1));
    SetSessionValue(context, "ducklake_max_retry_count", duckdb::Value::UBIGINT(40));
    std::string metadata;
    connection.WithContext([&](auto &) { metadata = LakeTransaction(context, table.database).Metadata().database; });
    return InstanceState<CommitTurns>(*context.db)->BeginCommit(metadata);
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
    : services(services), stop(stop), view(LocatedOrThrow(definition, services.databases)), connection(connection),
      states(connection, view.Storage()) {
    AdoptSessionOf(view, services.databases, services.cluster.IsShared(), connection);
}

void ViewSession::Transact(const TableRef &table, const std::function<bool()> &body) {
    for (int conflicts = 0;; SleepUnlessStopped(AFTER_CONFLICT.JitteredAfter(conflicts), stop)) {
        std::optional<Pass> turn;
        if (TakesOneWriter(services, table)) {
            turn.emplace(Precedence::Of(services.connections.Database())
                             ->Enter({.writes = {table.database}, .is_commit_only = true}, stop));
        }
        try {
            Transaction transaction(connection);
            if (body()) {
                RequireChangeIsWanted();
                const auto commit_turn = table.IsInLake() && !turn ? TakeCommitTurn(connection, table) : nullptr;
                CommitWhole(transaction, connection, stop);
            }
            return;
        } catch (const std::exception &error) {
            if (!IsConflict(error) || ++conflicts == MAX_CONFLICTS) {
                throw;
            }
            on_wait(fmt::format("other commits to {} keep coming first", QuoteNameIfNeeded(table.database)));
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
    if (table.IsInLake()) {
        const auto message = fmt::format("{} materialized view {}.{}", action, QuoteNameIfNeeded(view.table.schema),
                                         QuoteNameIfNeeded(view.table.name));
        connection.Execute(fmt::format("CALL system.main.ducklake_set_commit_message({}, 'stoker', {})",
                                       QuoteString(table.database), QuoteString(message)));
    }
}

void ViewSession::SetComment(bool clears) {
    if (view.comment || clears) {
        connection.Execute(fmt::format("COMMENT ON {} {} IS {}", view.target ? "VIEW" : "TABLE", view.table.Sql(),
                                       view.comment ? QuoteString(*view.comment) : "NULL"));
    }
}

bool ViewSession::IsLakeDefinitionBehind() {
    if (!view.Storage().IsInLake() || !LookUpTable(connection, states.TableOf(view))) {
        return false;
    }
    const auto stored = states.ReadDefinition(view, services.databases);
    if (!stored) {
        return true;
    }
    const auto &theirs = stored->view;
    if (theirs.id == view.id && theirs.revised_at > view.revised_at && !stored->is_redacted &&
        NormalizedQuery(Located(theirs, services.databases)) != NormalizedQuery(view)) {
        throw SqlError("its lake holds a newer query for it, given through another store. Run CREATE OR REPLACE with "
                       "the query that it should have");
    }
    return theirs.id == view.id && theirs.revised_at < view.revised_at;
}

void ViewSession::UpdateLakeDefinition() {
    // The first look takes no turn to write.
    if (!IsLakeDefinitionBehind()) {
        return;
    }
    Transact([&] {
        const auto state = IsLakeDefinitionBehind() ? states.Read(view) : std::nullopt;
        if (!state || state->view_id != view.id) {
            return false;
        }
        Announce(view.Storage(), "record the definition of");
        states.WriteDefinition(view);
        return true;
    });
}

} // namespace stoker
