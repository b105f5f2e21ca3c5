#include "executor/host/connections.hpp"

#include "executor/host/database_log.hpp"
#include "executor/host/session.hpp"
#include "executor/host/settings.hpp"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/client_data.hpp>

#include <optional>

namespace stoker {

namespace {

constexpr const char *BACKGROUND_STATE = "stoker_background";

thread_local bool is_background_thread = false;
thread_local bool in_background_work = false;

class BackgroundScope {
public:
    BackgroundScope() : was_background(std::exchange(in_background_work, true)) {}
    BackgroundScope(const BackgroundScope &) = delete;
    ~BackgroundScope() { in_background_work = was_background; }

private:
    bool was_background;
};

//! DuckDB clears the interrupt flag as each query starts, so a stop that came just before would be lost.
struct StopState final : duckdb::ClientContextState {
    void QueryBegin(duckdb::ClientContext &context) override {
        if (IsStopped() && !rolling_back) {
            context.Interrupt();
        }
    }

    [[nodiscard]] bool IsStopped() const { return closing.stop_requested() || task.stop_requested(); }

    std::stop_token closing;
    std::stop_token task;
    bool rolling_back = false;
};

struct Interrupter {
    void operator()() const { context->Interrupt(); }

    duckdb::ClientContext *context;
};

duckdb::unique_ptr<duckdb::MaterializedQueryResult> Checked(duckdb::unique_ptr<duckdb::QueryResult> result) {
    if (result->HasError()) {
        result->ThrowError();
    }
    return duckdb::unique_ptr_cast<duckdb::QueryResult, duckdb::MaterializedQueryResult>(std::move(result));
}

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
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): a failed rollback ends the transaction too.
        }
    }

    void ThrowIfStopped() const {
        if (stop->IsStopped()) {
            throw duckdb::InterruptException();
        }
    }

    duckdb::Connection connection;
    duckdb::shared_ptr<StopState> stop;
    std::optional<std::stop_callback<Interrupter>> on_closing;
    std::optional<std::stop_callback<Interrupter>> on_task_stop;
    std::string time_zone;
};

BackgroundConnection::BackgroundConnection(std::unique_ptr<State> state) : state(std::move(state)) {}
BackgroundConnection::BackgroundConnection(BackgroundConnection &&) noexcept = default;
BackgroundConnection &BackgroundConnection::operator=(BackgroundConnection &&) noexcept = default;
BackgroundConnection::~BackgroundConnection() = default;

duckdb::unique_ptr<duckdb::MaterializedQueryResult> BackgroundConnection::Query(const std::string &sql) {
    state->ThrowIfStopped();
    const BackgroundScope scope;
    auto result = state->connection.Query(sql);
    // A script's error can hang behind its first statement's rows.
    for (duckdb::QueryResult *next = result->next.get(); next; next = next->next.get()) {
        if (next->HasError()) {
            next->ThrowError();
        }
    }
    return Checked(std::move(result));
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult>
BackgroundConnection::Query(const std::string &sql, duckdb::vector<duckdb::Value> parameters) {
    state->ThrowIfStopped();
    const BackgroundScope scope;
    auto pending = state->connection.PendingQuery(sql, parameters, duckdb::QueryResultOutputType::FORCE_MATERIALIZED);
    if (pending->HasError()) {
        pending->ThrowError();
    }
    return Checked(pending->Execute());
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
    duckdb::vector<duckdb::CatalogSearchEntry> path;
    for (const auto &entry : session.search_path) {
        if (!entry.database.empty() && !entry.schema.empty()) {
            path.emplace_back(entry.database, entry.schema);
        }
    }
    auto &search_path = *duckdb::ClientData::Get(*state->connection.context).catalog_search_path;
    search_path.Set(std::move(path), duckdb::CatalogSetPathType::SET_DIRECTLY);
    if (!session.time_zone.empty() && session.time_zone != state->time_zone) {
        // Not by SET, which lock_configuration refuses. The zone was checked when the session set it.
        SetSessionValue(*state->connection.context, "TimeZone", session.time_zone);
        state->time_zone = session.time_zone;
    }
}

void BackgroundConnection::UseGroup(const std::string &group) {
    SetSessionValue(*state->connection.context, COMPUTE_GROUP_SETTING, group);
}

void BackgroundConnection::StopOn(std::stop_token stop) {
    state->on_task_stop.reset();
    state->stop->task = stop;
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
    state.stop->rolling_back = true;
    // A stop can still interrupt one attempt, but each of the two tokens stops only once.
    for (int attempt = 0; attempt < 3 && state.connection.HasActiveTransaction(); attempt++) {
        state.connection.Query("ROLLBACK");
    }
    state.stop->rolling_back = false;
}

void Transaction::Commit() {
    connection.Query("COMMIT");
}

BackgroundConnection Connections::Open(std::stop_token stop) {
    if (is_background_thread) {
        LogThreadTo(database);
    }
    const BackgroundScope scope;
    auto state = std::make_unique<BackgroundConnection::State>(database);
    auto &context = *state->connection.context;
    MarkBackground(context);
    TurnOffPythonReplacements(context);
    context.config.enable_progress_bar = false;
    state->stop = context.registered_state->GetOrCreate<StopState>("stoker_stop");
    state->stop->closing = closing.get_token();
    state->on_closing.emplace(closing.get_token(), Interrupter{&context});
    BackgroundConnection connection(std::move(state));
    connection.StopOn(std::move(stop));
    return connection;
}

bool IsBackground(duckdb::ClientContext &context) {
    return context.registered_state->Get<duckdb::ClientContextState>(BACKGROUND_STATE) != nullptr;
}

void MarkBackground(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<duckdb::ClientContextState>(BACKGROUND_STATE);
}

void MarkBackgroundThread() {
    is_background_thread = true;
    in_background_work = true;
}

bool InBackgroundWork() {
    return in_background_work;
}

} // namespace stoker
