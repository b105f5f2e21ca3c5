#include "executor/host/connections.hpp"

#include "common/log.hpp"
#include "executor/host/background_session.hpp"
#include "executor/host/compat/sqlite_scans.hpp"
#include "executor/host/database_log.hpp"
#include "executor/host/metered_session.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/session.hpp"
#include "executor/host/settings.hpp"
#include "executor/host/sqlite_neighbours.hpp"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/client_data.hpp>

#include <optional>
#include <thread>

namespace stoker {

namespace {

constexpr const char *FOR_USER_STATE = "stoker_acts_for_user";
//! A wait is slept through in steps of this share of its length so far, so that a short query ends no later for it.
constexpr int IDLE_STEPS = 16;
constexpr std::chrono::nanoseconds SHORTEST_IDLE_STEP = std::chrono::microseconds(50);
constexpr std::chrono::nanoseconds LONGEST_IDLE_STEP = std::chrono::milliseconds(1);

struct Interrupter {
    void operator()() const { context->Interrupt(); }

    duckdb::ClientContext *context;
};

//! Python's replacement scans take its global lock, which the thread that waits for us may hold.
void TurnOffPythonReplacements(duckdb::ClientContext &context) {
    SetSessionValue(context, "python_enable_replacements", duckdb::Value::BOOLEAN(false));
}

} // namespace

struct BackgroundConnection::State {
    explicit State(duckdb::DatabaseInstance &database) : connection(database) {}
    State(const State &) = delete;
    //! While an exception unwinds, DuckDB frees a connection without ending its query, whose tasks then run on.
    ~State() {
        const BackgroundScope scope;
        try {
            connection.context->Destroy();
        } catch (const std::exception &error) {
            LogFailure("could not roll back a background transaction", error);
        }
    }

    void ThrowIfStopped() const {
        if (work->IsStopped()) {
            throw duckdb::InterruptException();
        }
    }

    void Check(duckdb::BaseQueryResult &result) const {
        if (!result.HasError()) {
            return;
        }
        if (work->HasGivenWay() && !work->IsStopped()) {
            throw duckdb::TransactionException("Transaction conflict: it gave way to a user's statement");
        }
        result.ThrowError();
    }

    duckdb::unique_ptr<duckdb::MaterializedQueryResult> Query(const std::string &sql,
                                                              duckdb::QueryResultMemoryType memory) {
        ThrowIfStopped();
        const BackgroundScope scope;
        duckdb::QueryParameters parameters;
        parameters.memory_type = memory;
        auto result = metered ? QueryWithoutSpinning(sql, parameters) : connection.context->Query(sql, parameters);
        // A script's error can hang behind its first statement's rows.
        for (auto *next = result.get(); next; next = next->next.get()) {
            Check(*next);
        }
        return duckdb::unique_ptr_cast<duckdb::QueryResult, duckdb::MaterializedQueryResult>(std::move(result));
    }

    //! While other threads have all of a query's tasks, DuckDB's own loop keeps one more core busy.
    duckdb::unique_ptr<duckdb::QueryResult> QueryWithoutSpinning(const std::string &sql,
                                                                 duckdb::QueryParameters parameters) {
        auto statements = connection.ExtractStatements(sql);
        if (statements.size() != 1) {
            return connection.context->Query(sql, parameters);
        }
        const auto pending = connection.context->PendingQuery(std::move(statements.front()), parameters);
        Check(*pending);
        auto idle_since = std::chrono::steady_clock::now();
        for (auto step = pending->ExecuteTask(); !duckdb::PendingQueryResult::IsResultReady(step);
             step = pending->ExecuteTask()) {
            const auto now = std::chrono::steady_clock::now();
            if (step == duckdb::PendingExecutionResult::RESULT_NOT_READY) {
                idle_since = now;
            } else if (const auto pause = (now - idle_since) / IDLE_STEPS; pause >= SHORTEST_IDLE_STEP) {
                std::this_thread::sleep_for(std::min(pause, LONGEST_IDLE_STEP));
            }
        }
        Check(*pending);
        return pending->Execute();
    }

    duckdb::Connection connection;
    duckdb::shared_ptr<BackgroundSession> work;
    duckdb::shared_ptr<MeteredSession> metered;
    std::optional<std::stop_callback<Interrupter>> on_closing;
    std::optional<std::stop_callback<Interrupter>> on_task_stop;
    std::string time_zone;
};

BackgroundConnection::BackgroundConnection(std::unique_ptr<State> state) : state(std::move(state)) {}
BackgroundConnection::BackgroundConnection(BackgroundConnection &&) noexcept = default;
BackgroundConnection &BackgroundConnection::operator=(BackgroundConnection &&) noexcept = default;
BackgroundConnection::~BackgroundConnection() = default;

duckdb::unique_ptr<duckdb::MaterializedQueryResult> BackgroundConnection::Query(const std::string &sql) {
    return state->Query(sql, duckdb::QueryResultMemoryType::IN_MEMORY);
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> BackgroundConnection::QueryIntoBuffers(const std::string &sql) {
    return state->Query(sql, duckdb::QueryResultMemoryType::BUFFER_MANAGED);
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult>
BackgroundConnection::Query(const std::string &sql, duckdb::vector<duckdb::Value> parameters) {
    state->ThrowIfStopped();
    const BackgroundScope scope;
    auto pending = state->connection.PendingQuery(sql, parameters, duckdb::QueryResultOutputType::FORCE_MATERIALIZED);
    state->Check(*pending);
    auto result = pending->Execute();
    state->Check(*result);
    return duckdb::unique_ptr_cast<duckdb::QueryResult, duckdb::MaterializedQueryResult>(std::move(result));
}

int64_t BackgroundConnection::Execute(const std::string &sql) {
    const auto result = Query(sql);
    if (result->properties.return_type != duckdb::StatementReturnType::CHANGED_ROWS || result->RowCount() == 0) {
        return 0;
    }
    return result->GetValue(0, 0).GetValue<int64_t>();
}

void BackgroundConnection::WithContext(const std::function<void(duckdb::ClientContext &)> &body) {
    state->ThrowIfStopped();
    const BackgroundScope scope;
    auto &context = *state->connection.context;
    context.RunFunctionInTransaction([&] { body(context); });
}

void BackgroundConnection::Adopt(const SessionInfo &session) {
    SetSearchPath(*state->connection.context, session.search_path);
    if (!session.time_zone.empty() && session.time_zone != state->time_zone) {
        // Not by SET, which lock_configuration refuses. The zone was checked when the session set it.
        SetSessionValue(*state->connection.context, "TimeZone", session.time_zone);
        state->time_zone = session.time_zone;
    }
}

void BackgroundConnection::UseGroup(const std::string &group) {
    SetSessionValue(*state->connection.context, COMPUTE_GROUP_SETTING, group);
}

void BackgroundConnection::ActForUser() {
    state->connection.context->registered_state->GetOrCreate<duckdb::ClientContextState>(FOR_USER_STATE);
}

void BackgroundConnection::StopOn(std::stop_token stop) {
    state->metered = MeteredSession::Join(*state->connection.context, *state->work);
    state->on_task_stop.reset();
    state->work->StopOn(stop);
    state->on_task_stop.emplace(std::move(stop), Interrupter{state->connection.context.get()});
}

duckdb::Connection &BackgroundConnection::Native() {
    return state->connection;
}

Transaction::Transaction(BackgroundConnection &connection) : connection(connection) {
    connection.Query("BEGIN");
}

Transaction::~Transaction() {
    auto &state = *connection.state;
    const BackgroundScope scope;
    state.work->SetRollingBack(true);
    // A user's claim can still interrupt one attempt, but it and each of the two tokens do so only once.
    for (int attempt = 0; attempt < 4 && state.connection.HasActiveTransaction(); attempt++) {
        state.connection.Query("ROLLBACK");
    }
    state.work->SetRollingBack(false);
}

void Transaction::Commit() {
    const SqliteTurn turn(*connection.Native().context);
    connection.Query("COMMIT");
}

BackgroundConnection Connections::Open(std::stop_token stop) {
    if (IsBackgroundThread()) {
        LogThreadTo(database);
    }
    const BackgroundScope scope;
    auto state = std::make_unique<BackgroundConnection::State>(database);
    auto &context = *state->connection.context;
    MarkBackground(context);
    TurnOffPythonReplacements(context);
    ScanSqliteInTransaction(context);
    context.config.enable_progress_bar = false;
    state->work = BackgroundSession::Begin(context, closing.get_token());
    ServeThisThreadsSession(context);
    state->on_closing.emplace(closing.get_token(), Interrupter{&context});
    BackgroundConnection connection(std::move(state));
    connection.StopOn(std::move(stop));
    return connection;
}

bool ActsForUser(duckdb::ClientContext &context) {
    return context.registered_state->Get<duckdb::ClientContextState>(FOR_USER_STATE) != nullptr;
}

} // namespace stoker
