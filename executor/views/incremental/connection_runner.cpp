#include "executor/views/incremental/connection_runner.hpp"

#include "common/sql_text.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "executor/views/incremental/lowering.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <fmt/ranges.h>

namespace stoker::incremental {

namespace {

constexpr const char *STEP_FUNCTION = "stoker_refresh_step";
constexpr std::string_view SELECT_STEP = "SELECT * FROM system.main.stoker_refresh_step()";

//! DuckDB would read a window's other columns in a second scan, which has no keys to prune by or to look up.
void KeepKeyedScansWhole(duckdb::LogicalOperator &plan, bool is_keyed = false) {
    if (is_keyed && plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
        plan.Cast<duckdb::LogicalGet>().function.late_materialization = false;
    }
    is_keyed = is_keyed || (plan.type == duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN &&
                            plan.Cast<duckdb::LogicalJoin>().join_type == duckdb::JoinType::SEMI);
    for (const auto &child : plan.children) {
        KeepKeyedScansWhole(*child, is_keyed);
    }
}

} // namespace

struct ConnectionRunner::State final : duckdb::ClientContextState {
    static duckdb::unique_ptr<duckdb::LogicalOperator> BindStep(duckdb::ClientContext &context,
                                                                duckdb::TableFunctionBindInput &input,
                                                                duckdb::idx_t table_index,
                                                                duckdb::vector<std::string> &names) {
        const auto state = context.registered_state->Get<State>(STEP_FUNCTION);
        if (!state || !state->step) {
            throw duckdb::BinderException("%s() is only for Stoker's own refreshes", STEP_FUNCTION);
        }
        auto plan = Lower(*input.binder, state->step, table_index);
        state->CountScans(*plan);
        KeepKeyedScansWhole(*plan);
        while (names.size() < plan->expressions.size()) {
            names.push_back(fmt::format("c{}", names.size()));
        }
        return plan;
    }

    template <bool IS_LAKE>
    static void CountedScan(duckdb::ClientContext &context, duckdb::TableFunctionInput &input,
                            duckdb::DataChunk &output) {
        const auto state = context.registered_state->Get<State>(STEP_FUNCTION);
        (IS_LAKE ? state->lake_scan : state->native_scan)(context, input, output);
        state->scanned_rows += static_cast<int64_t>(output.size());
    }

    void CountScans(duckdb::LogicalOperator &plan) {
        if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
            auto &get = plan.Cast<duckdb::LogicalGet>();
            // Counting a table's rows reads none of its values.
            const bool reads_values = !std::ranges::all_of(get.GetColumnIds(), &duckdb::ColumnIndex::IsVirtualColumn);
            if (const auto table = get.GetTable(); reads_values && table && table->IsDuckTable()) {
                native_scan = std::exchange(get.function.function, CountedScan<false>);
            } else if (reads_values && (table || ReadsParquet(get.function.name))) {
                lake_scan = std::exchange(get.function.function, CountedScan<true>);
            }
        }
        for (const auto &child : plan.children) {
            CountScans(*child);
        }
    }

    Relation step;
    duckdb::table_function_t lake_scan = nullptr;
    duckdb::table_function_t native_scan = nullptr;
    std::atomic<int64_t> scanned_rows = 0;
};

ConnectionRunner::ConnectionRunner(BackgroundConnection &connection)
    : Runner(*connection.Native().context), connection(connection),
      state(context.registered_state->GetOrCreate<State>(STEP_FUNCTION)) {
    state->scanned_rows = 0;
}

ConnectionRunner::~ConnectionRunner() {
    state->step = nullptr;
}

std::string ConnectionRunner::SelectOf(const Relation &relation, const std::vector<std::string> &names) {
    state->step = relation;
    std::vector<std::string> columns;
    columns.reserve(names.size());
    for (const auto &name : names) {
        columns.push_back(fmt::format("c{} AS {}", columns.size(), QuoteName(name)));
    }
    return fmt::format("SELECT {} FROM ({})", fmt::join(columns, ", "), SELECT_STEP);
}

int64_t ConnectionRunner::Execute(std::string_view before, const Relation &relation, std::string_view after) {
    state->step = relation;
    return connection.Execute(fmt::format("{} {} {}", before, SELECT_STEP, after));
}

int64_t ConnectionRunner::ScannedRows() const {
    return state->scanned_rows;
}

std::shared_ptr<duckdb::ColumnDataCollection> ConnectionRunner::Run(const Relation &relation) {
    state->step = relation;
    const std::shared_ptr<duckdb::MaterializedQueryResult> result(
        connection.QueryIntoBuffers(std::string(SELECT_STEP)).release());
    return {result, &result->Collection()};
}

void RegisterStepFunction(duckdb::ExtensionLoader &loader) {
    duckdb::TableFunction function(STEP_FUNCTION, {}, nullptr);
    function.bind_operator = ConnectionRunner::State::BindStep;
    loader.RegisterFunction(std::move(function));
}

} // namespace stoker::incremental
