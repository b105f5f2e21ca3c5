#include "executor/plugin/statement_function.hpp"

#include "analyzer/analyzer.hpp"
#include "common/sql_error.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/session.hpp"
#include "executor/host/user_claims.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/settings_plugin.hpp"
#include "executor/plugin/threaded_call.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/runtime/statement_runner.hpp"
#include "parser/printer.hpp"

#include <duckdb/parser/parser_extension.hpp>
#include <duckdb/parser/statement/extension_statement.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {

namespace {

//! A statement that ends within this did not need the work that its transaction keeps out.
constexpr std::chrono::seconds SELF_WAIT_PATIENCE{1};
//! Longer, since a pool of threads may hand the other session on, and end its transaction.
constexpr std::chrono::seconds SAME_THREAD_PATIENCE{5};

struct ParsedStatement {
    ast::Statement statement;
    std::shared_ptr<const std::string> script;
    ScriptStatement place;
};

//! Carries the statement from the parser to the binder, and from there to each execution.
struct Carrier final : duckdb::ParserExtensionParseData, duckdb::TableFunctionInfo {
    explicit Carrier(std::shared_ptr<const ParsedStatement> parsed) : parsed(std::move(parsed)) {}

    duckdb::unique_ptr<duckdb::ParserExtensionParseData> Copy() const override {
        return duckdb::make_uniq<Carrier>(parsed);
    }
    std::string ToString() const override { return std::string(parsed->place.TextIn(*parsed->script)); }

    std::shared_ptr<const ParsedStatement> parsed;
};

struct BoundStatement final : duckdb::TableFunctionData {
    std::shared_ptr<const ParsedStatement> parsed;
};

struct Execution final : duckdb::GlobalTableFunctionState {
    std::shared_ptr<Runtime> runtime;
    StatementContext context;
    std::optional<std::string> chosen_group;
    size_t next_row = 0;
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
    std::optional<ThreadedCall> call;
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext &, duckdb::TableFunctionBindInput &input,
                                              duckdb::vector<duckdb::LogicalType> &types,
                                              duckdb::vector<std::string> &names) {
    auto bound = duckdb::make_uniq<BoundStatement>();
    bound->parsed = static_cast<const Carrier &>(*input.info).parsed;
    const auto columns = ResultColumns(bound->parsed->statement);
    // DuckDB's own statements without rows have this column too.
    for (const auto &column : columns.empty() ? std::vector<ResultColumn>{{"Success", "BOOLEAN"}} : columns) {
        names.push_back(column.name);
        types.emplace_back(duckdb::TransformStringToLogicalTypeId(column.type));
    }
    return bound;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Prepare(duckdb::ClientContext &,
                                                             duckdb::TableFunctionInitInput &) {
    return duckdb::make_uniq<Execution>();
}

//! Definitions commit by themselves. A refresh does too, but only catches up with what others have committed.
void RequireFitForTransaction(duckdb::MetaTransaction &transaction, const ast::Statement &statement) {
    if (!ChangesSomething(statement)) {
        return;
    }
    if (!std::get_if<ast::RefreshView>(std::get_if<ast::ViewStatement>(&statement.body))) {
        throw SqlError(SourceSpan{0, 1}, "this statement cannot run inside a transaction, since it could not be rolled "
                                         "back with it. Write \"COMMIT;\" before it, and \"; BEGIN\" after it");
    }
    if (transaction.ModifiedDatabase()) {
        throw SqlError(SourceSpan{0, 1},
                       "a refresh cannot see what this transaction has written. Run: COMMIT; {}; BEGIN",
                       Print(statement));
    }
}

void Start(duckdb::ClientContext &context, const std::shared_ptr<const ParsedStatement> &parsed, Execution &execution) {
    std::vector<std::string> read_databases;
    if (!context.transaction.IsAutoCommit()) {
        auto &transaction = duckdb::MetaTransaction::Get(context);
        RequireFitForTransaction(transaction, parsed->statement);
        for (const auto &database : transaction.OpenedTransactions()) {
            read_databases.push_back(database.get().GetName());
        }
    }
    execution.runtime = RuntimeOf(context);
    execution.context.session = ReadSession(context);
    execution.context.session.read_databases = std::move(read_databases);
    LetWorkPass(context);
    execution.call.emplace(
        execution.runtime->Stopping(), [&execution, parsed, session = ServedSessionOf(context)](std::stop_token stop) {
            ServeOnThisThread(session);
            execution.context.stop = std::move(stop);
            execution.chosen_group = RunStatement(*execution.runtime, parsed->statement, execution.context);
        });
}

//! Work that the statement waits for may itself be waiting for the session's transaction to end.
void RefuseToWaitForItself(duckdb::ClientContext &context, const Execution &execution) {
    if (std::chrono::steady_clock::now() < execution.started + SELF_WAIT_PATIENCE) {
        return;
    }
    if (const auto reason = HeldAgainstWork(context)) {
        throw SqlError(SourceSpan{0, 1},
                       "background work is giving way to {}, which is this one. COMMIT or ROLLBACK "
                       "before waiting for that work",
                       *reason);
    }
    const bool is_late = std::chrono::steady_clock::now() >= execution.started + SAME_THREAD_PATIENCE;
    if (const auto reason = is_late ? HeldBySameThread(context) : std::nullopt) {
        throw SqlError(SourceSpan{0, 1},
                       "background work is giving way to {}, on another connection of this thread. COMMIT or "
                       "ROLLBACK there before waiting for that work",
                       *reason);
    }
}

void EmitRows(duckdb::ClientContext &context, Execution &execution, duckdb::DataChunk &output) {
    const auto &rows = execution.context.rows;
    duckdb::idx_t count = 0;
    for (; count < STANDARD_VECTOR_SIZE && execution.next_row < rows.size(); count++) {
        const auto &row = rows[execution.next_row++];
        for (duckdb::idx_t column = 0; column < output.ColumnCount(); column++) {
            const auto value = row.at(column) ? duckdb::Value(*row[column]) : duckdb::Value();
            output.SetValue(column, count, value.CastAs(context, output.data[column].GetType()));
        }
    }
    output.SetCardinality(count);
}

void Execute(duckdb::ClientContext &context, duckdb::TableFunctionInput &input, duckdb::DataChunk &output) {
    const auto &parsed = input.bind_data->Cast<BoundStatement>().parsed;
    auto &execution = input.global_state->Cast<Execution>();
    try {
        if (!execution.call) {
            Start(context, parsed, execution);
        }
        if (!execution.call->Await(context, input)) {
            RefuseToWaitForItself(context, execution);
            return;
        }
        if (const auto group = std::exchange(execution.chosen_group, std::nullopt)) {
            EnterGroup(context, *group);
        }
        EmitRows(context, execution, output);
    } catch (const std::exception &error) {
        ThrowForUser(error, *parsed->script, parsed->place.offset);
    }
}

double Progress(duckdb::ClientContext &, const duckdb::FunctionData *, const duckdb::GlobalTableFunctionState *state) {
    return std::max(0.0, 100 * state->Cast<Execution>().context.progress);
}

duckdb::ParserExtensionPlanResult PlanCall(duckdb::ParserExtensionInfo *, duckdb::ClientContext &,
                                           duckdb::unique_ptr<duckdb::ParserExtensionParseData> data) {
    const auto &parsed = static_cast<const Carrier &>(*data).parsed;
    duckdb::ParserExtensionPlanResult result;
    result.function = duckdb::TableFunction("stoker_statement", {}, Execute, Bind, Prepare);
    result.function.table_scan_progress = Progress;
    result.function.function_info = duckdb::make_shared_ptr<Carrier>(parsed);
    if (!ResultColumns(parsed->statement).empty()) {
        result.return_type = duckdb::StatementReturnType::QUERY_RESULT;
    }
    return result;
}

} // namespace

duckdb::unique_ptr<duckdb::SQLStatement>
WrapStatement(ast::Statement statement, std::shared_ptr<const std::string> script, const ScriptStatement &place) {
    duckdb::ParserExtension extension;
    extension.plan_function = PlanCall;
    auto carrier = duckdb::make_uniq<Carrier>(
        std::make_shared<ParsedStatement>(ParsedStatement{std::move(statement), std::move(script), place}));
    auto text = carrier->ToString();
    auto wrapped = duckdb::make_uniq<duckdb::ExtensionStatement>(extension, std::move(carrier));
    wrapped->stmt_length = text.size();
    wrapped->query = std::move(text);
    return wrapped;
}

} // namespace stoker
