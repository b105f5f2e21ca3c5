#include "executor/views/refresh/dense_grouping.hpp"

#include "executor/host/connections.hpp"

#include <duckdb/main/settings.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <bit>

namespace stoker {

namespace {

using Threshold = duckdb::PerfectHtThresholdSetting;

//! Each thread fills and merges an array of its own, however few of its cells are used.
constexpr uint64_t MIN_ROWS_PER_CELL = 4;
constexpr uint64_t MAX_CELLS = 1U << 22U;
//! The arrays cannot spill, and memory_limit does not count them, so they get a small share of it.
constexpr uint64_t MEMORY_SHARE_DIVISOR = 32;

//! Of all the groupings in a plan, since one setting rules them all.
struct Demand {
    uint64_t fewest_rows = UINT64_MAX;
    uint64_t cell_bytes = 0;
};

void AddDemand(duckdb::ClientContext &context, duckdb::LogicalOperator &plan, Demand &demand) {
    for (const auto &child : plan.children) {
        AddDemand(context, *child, demand);
    }
    if (plan.type == duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY &&
        !plan.Cast<duckdb::LogicalAggregate>().groups.empty()) {
        demand.fewest_rows = std::min(demand.fewest_rows, plan.children.front()->EstimateCardinality(context));
        demand.cell_bytes += sizeof(uint64_t);
        for (const auto &expression : plan.expressions) {
            const auto &aggregate = expression->Cast<duckdb::BoundAggregateExpression>();
            demand.cell_bytes += duckdb::AlignValue(aggregate.function.GetStateSizeCallback()(aggregate.function));
            // A state that owns memory, as of a list or a quantile, must stay where it can spill.
            if (aggregate.order_bys || aggregate.function.HasStateDestructorCallback() ||
                !duckdb::TypeIsConstantSize(aggregate.return_type.InternalType())) {
                demand.fewest_rows = 0;
            }
        }
    }
}

} // namespace

void AllowDenseGrouping(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan) {
    auto &context = input.context;
    if (!IsBackground(context) || context.db->config.user_settings.IsSet(Threshold::SettingIndex)) {
        return;
    }
    auto &settings = context.config.user_settings;
    settings.ClearSetting(Threshold::SettingIndex);
    Demand demand;
    AddDemand(context, *plan, demand);
    if (demand.cell_bytes == 0) {
        return;
    }
    const auto threads = static_cast<uint64_t>(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads());
    const auto room_bytes = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory() / MEMORY_SHARE_DIVISOR;
    const auto cells = std::min(
        {MAX_CELLS, demand.fewest_rows / threads / MIN_ROWS_PER_CELL, room_bytes / (threads + 1) / demand.cell_bytes});
    if (const uint64_t bits = std::bit_width(cells >> 1U); bits > duckdb::Settings::Get<Threshold>(context)) {
        settings.SetUserSetting(Threshold::SettingIndex, duckdb::Value::UBIGINT(bits));
    }
}

} // namespace stoker
