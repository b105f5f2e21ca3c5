#include "executor/views/hooks/rewrite_plugin.hpp"

#include "common/log.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/views/rewrite/query_rewriter.hpp"
#include "executor/views/view_service.hpp"
#include "parser/script.hpp"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_explain.hpp>

namespace stoker {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalType;
using rewrite::QueryRewriter;

constexpr const char *SETTING = "stoker_rewrite";

bool IsOn(duckdb::ClientContext &context) {
    duckdb::Value value;
    return context.TryGetCurrentSetting(SETTING, value) && !value.IsNull() && value.GetValue<bool>();
}

//! What the running statement's plan has been given.
struct RunningQuery final : duckdb::ClientContextState {
    void QueryEnd(duckdb::ClientContext &, duckdb::optional_ptr<duckdb::ErrorData> error) override {
        if (error && error->HasError()) {
            // In case a file of theirs was the cause, so that the query works when it is tried again.
            for (const auto &view : rewritten.views) {
                view->files_trusted_until = Duration::min();
            }
        }
        rewritten = {};
    }
    using ClientContextState::QueryEnd;

    rewrite::Rewritten rewritten;
};

//! For a user's statement that scans a table. No fault of ours fails the statement.
void WithRewriter(duckdb::ClientContext &context, const LogicalOperator &plan,
                  const std::function<void(QueryRewriter &)> &work) {
    const bool applies = !rewrite::TablesScannedBy(plan).IsEmpty() && !IsBackground(context) && IsOn(context);
    try {
        if (const auto runtime = applies ? FindRuntime(*context.db) : nullptr) {
            work(runtime->Views().Rewriter());
        }
    } catch (const std::exception &error) {
        if (IsInterrupt(error)) {
            throw;
        }
        LogFailure("could not answer a query from views", error);
    }
}

//! Whether a view can answer is decided for each run.
void PlanAtEachRun(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    WithRewriter(input.context, *statement.plan, [&](QueryRewriter &rewriter) {
        if (rewriter.HasViewsOver(input.context, *statement.plan)) {
            input.binder.GetStatementProperties().always_require_rebind = true;
        }
    });
}

void Rewrite(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<LogicalOperator> &plan) {
    auto &context = input.context;
    // Outside a query, the plan is being prepared for later transactions.
    if (!context.transaction.HasActiveTransaction() ||
        context.transaction.GetActiveQuery() == duckdb::MAXIMUM_QUERY_ID) {
        return;
    }
    WithRewriter(context, *plan, [&](QueryRewriter &rewriter) {
        auto &rewritten = context.registered_state->GetOrCreate<RunningQuery>(SETTING)->rewritten;
        rewriter.Rewrite(input.optimizer.binder, plan, rewritten);
        if (plan->type == duckdb::LogicalOperatorType::LOGICAL_EXPLAIN &&
            plan->Cast<duckdb::LogicalExplain>().explain_type != duckdb::ExplainType::EXPLAIN_ANALYZE) {
            return;
        }
        std::set<int64_t> ids;
        for (const auto &view : rewritten.views) {
            if (ids.insert(view->definition->id).second) {
                rewriter.CountHit(view->definition->id);
            }
        }
    });
}

struct Verdicts final : duckdb::TableFunctionData {
    std::vector<rewrite::Verdict> rows;
};

struct NextVerdict final : duckdb::GlobalTableFunctionState {
    size_t place = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> BindExplain(duckdb::ClientContext &context,
                                                     duckdb::TableFunctionBindInput &input,
                                                     duckdb::vector<LogicalType> &types,
                                                     duckdb::vector<std::string> &names) {
    names = {"view", "used", "reason"};
    types = {LogicalType::VARCHAR, LogicalType::BOOLEAN, LogicalType::VARCHAR};
    const auto query = input.inputs[0].ToString();
    duckdb::Parser parser(context.GetParserOptions());
    parser.ParseQuery(query);
    if (parser.statements.size() != 1 || parser.statements[0]->type != duckdb::StatementType::SELECT_STATEMENT ||
        !parser.statements[0]->named_param_map.empty()) {
        throw duckdb::BinderException("EXPLAIN REWRITE takes one query, without parameters");
    }
    input.binder->SetAlwaysRequireRebind();
    auto verdicts = duckdb::make_uniq<Verdicts>();
    const auto binder = duckdb::Binder::CreateBinder(context);
    duckdb::unique_ptr<LogicalOperator> plan;
    try {
        plan = BindFlatPlan(*binder, *parser.statements[0]);
    } catch (const std::exception &exception) {
        // Its position is one in the query, and not in the statement that DuckDB would show.
        duckdb::ErrorData error(exception);
        error.AddErrorLocation(query);
        throw duckdb::Exception(error.Type(), error.RawMessage());
    }
    verdicts->rows = RuntimeOf(context)->Views().Rewriter().Explain(*binder, std::move(plan), IsOn(context));
    return verdicts;
}

void ShowVerdicts(duckdb::ClientContext &, duckdb::TableFunctionInput &input, duckdb::DataChunk &output) {
    const auto &rows = input.bind_data->Cast<Verdicts>().rows;
    auto &place = input.global_state->Cast<NextVerdict>().place;
    for (; place < rows.size() && output.size() < STANDARD_VECTOR_SIZE; place++) {
        output.SetValue(0, output.size(), rows[place].view);
        output.SetValue(1, output.size(), duckdb::Value::BOOLEAN(rows[place].is_used));
        output.SetValue(2, output.size(), rows[place].reason);
        output.SetCardinality(output.size() + 1);
    }
}

} // namespace

void RegisterRewriting(duckdb::ExtensionLoader &loader) {
    auto &database = loader.GetDatabaseInstance();
    database.config.AddExtensionOption(SETTING, "Answer queries from materialized views where that is cheaper",
                                       LogicalType::BOOLEAN, duckdb::Value::BOOLEAN(true));
    incremental::RegisterAverageFunction(loader);
    loader.RegisterFunction(duckdb::TableFunction(
        EXPLAIN_REWRITE_FUNCTION, {LogicalType::VARCHAR}, ShowVerdicts, BindExplain,
        [](duckdb::ClientContext &, duckdb::TableFunctionInitInput &)
            -> duckdb::unique_ptr<duckdb::GlobalTableFunctionState> { return duckdb::make_uniq<NextVerdict>(); }));
    RegisterPass(database, PostBindPass::REBIND_FOR_VIEWS, PlanAtEachRun);
    RegisterPass(database, PreOptimizePass::REWRITE_ONTO_VIEWS, Rewrite);
}

} // namespace stoker
