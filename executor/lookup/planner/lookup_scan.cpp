#include "executor/lookup/planner/lookup_scan.hpp"

#include "common/log.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/keyed_rows.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/operator/scan/physical_table_scan.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>

namespace stoker {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;

//! What one thread takes at a time.
constexpr size_t BATCH_ROWS = 8 * STANDARD_VECTOR_SIZE;

struct GlobalState final : duckdb::GlobalSourceState {
    idx_t MaxThreads() override { return scan ? scan->MaxThreads() : found.rows.size() / BATCH_ROWS + 1; }

    //! Null if the index serves.
    duckdb::unique_ptr<duckdb::GlobalSourceState> scan;
    std::shared_ptr<const TableShape> shape;
    KeyedRows found;
    std::atomic<size_t> next_batch{0};
};

struct LocalState final : duckdb::LocalSourceState {
    duckdb::unique_ptr<duckdb::LocalSourceState> scan;
    size_t batch = 0;
    std::span<const RowPointer> unread;
    DataChunk columns;
    std::optional<duckdb::ExpressionExecutor> filter;
};

class PhysicalLookupScan final : public duckdb::PhysicalOperator {
public:
    PhysicalLookupScan(duckdb::PhysicalPlan &physical_plan, duckdb::PhysicalTableScan &scan, LookupScanPlan plan,
                       idx_t estimated_rows)
        : PhysicalOperator(physical_plan, duckdb::PhysicalOperatorType::EXTENSION, scan.types, estimated_rows),
          scan(scan), plan(std::move(plan)) {}

    bool IsSource() const override { return true; }
    bool ParallelSource() const override { return true; }
    std::string GetName() const override { return plan.name; }

    duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override {
        auto parameters = scan.ParamsToString();
        for (const auto &[name, text] : plan.description) {
            parameters[name] = text;
        }
        SetEstimatedCardinality(parameters, estimated_cardinality);
        return parameters;
    }

    duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext &context) const override {
        auto state = duckdb::make_uniq<GlobalState>();
        if (!TryIndex(*state)) {
            state->scan = scan.GetGlobalSourceState(context);
        }
        return state;
    }

    duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(duckdb::ExecutionContext &context,
                                                                     duckdb::GlobalSourceState &shared) const override {
        auto state = duckdb::make_uniq<LocalState>();
        const auto &global = shared.Cast<GlobalState>();
        if (global.scan) {
            state->scan = scan.GetLocalSourceState(context, *global.scan);
            return state;
        }
        duckdb::vector<duckdb::LogicalType> column_types;
        for (const auto &column : scan.column_ids) {
            column_types.push_back(column.IsRowIdColumn() ? duckdb::LogicalType::BIGINT
                                                          : global.shape->types[column.GetPrimaryIndex()]);
        }
        state->columns.Initialize(context.client, column_types);
        if (plan.filter) {
            state->filter.emplace(context.client, *plan.filter);
        }
        return state;
    }

    duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext &context, DataChunk &output,
                                             duckdb::OperatorSourceInput &input) const override {
        auto &global = input.global_state.Cast<GlobalState>();
        auto &local = input.local_state.Cast<LocalState>();
        if (global.scan) {
            duckdb::OperatorSourceInput inner{*global.scan, *local.scan, input.interrupt_state};
            return scan.GetDataInternal(context, output, inner);
        }
        while (output.size() == 0) {
            if (local.unread.empty()) {
                const std::span all = global.found.rows;
                const auto batch = global.next_batch++;
                if (batch * BATCH_ROWS >= all.size()) {
                    return duckdb::SourceResultType::FINISHED;
                }
                local.batch = batch;
                local.unread = all.subspan(batch * BATCH_ROWS, std::min(BATCH_ROWS, all.size() - batch * BATCH_ROWS));
            }
            const auto rows = local.unread.first(std::min<size_t>(local.unread.size(), STANDARD_VECTOR_SIZE));
            local.unread = local.unread.subspan(rows.size());
            Emit(rows, global, local, output);
        }
        return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
    }

    bool SupportsPartitioning(const duckdb::OperatorPartitionInfo &wanted) const override {
        return !wanted.RequiresPartitionColumns() && scan.SupportsPartitioning(wanted);
    }

    duckdb::OperatorPartitionData GetPartitionData(duckdb::ExecutionContext &context, DataChunk &chunk,
                                                   duckdb::GlobalSourceState &shared, duckdb::LocalSourceState &own,
                                                   const duckdb::OperatorPartitionInfo &wanted) const override {
        const auto &global = shared.Cast<GlobalState>();
        const auto &local = own.Cast<LocalState>();
        return global.scan ? scan.GetPartitionData(context, chunk, *global.scan, *local.scan, wanted)
                           : duckdb::OperatorPartitionData(local.batch);
    }

    duckdb::ProgressData GetProgress(duckdb::ClientContext &context, duckdb::GlobalSourceState &shared) const override {
        const auto &global = shared.Cast<GlobalState>();
        if (global.scan) {
            return scan.GetProgress(context, *global.scan);
        }
        duckdb::ProgressData progress;
        progress.total = static_cast<double>(global.found.rows.size() + 1);
        progress.done = std::min(progress.total, static_cast<double>(global.next_batch * BATCH_ROWS));
        return progress;
    }

    duckdb::InsertionOrderPreservingMap<std::string> ExtraSourceParams(duckdb::GlobalSourceState &shared,
                                                                       duckdb::LocalSourceState &own) const override {
        const auto &global = shared.Cast<GlobalState>();
        auto parameters = global.scan ? scan.ExtraSourceParams(*global.scan, *own.Cast<LocalState>().scan)
                                      : duckdb::InsertionOrderPreservingMap<std::string>();
        parameters["Read From"] = global.scan ? "data files" : "lookup files";
        return parameters;
    }

private:
    bool TryIndex(GlobalState &state) const {
        const auto source = plan.source.lock();
        if (!source) {
            return false;
        }
        try {
            auto [found, wants_files] = FindKeyedRows(*source, *plan.wanted);
            if (found) {
                state.found = *std::move(found);
                state.shape = source->version->shape;
                return true;
            }
            if (const auto service = wants_files ? plan.service.lock() : nullptr) {
                service->Demand(*source->index, true);
            }
        } catch (const std::exception &error) {
            LogFailure("could not use the " + source->index->definition.Title(), error);
        }
        source->index->fallback_scans++;
        return false;
    }

    void Emit(std::span<const RowPointer> rows, const GlobalState &global, LocalState &local, DataChunk &output) const {
        auto &columns = local.columns;
        columns.Reset();
        for (size_t place = 0; place < scan.column_ids.size(); place++) {
            if (const auto &column = scan.column_ids[place]; column.IsRowIdColumn()) {
                const auto ids =
                    std::span(global.found.row_ids).subspan(rows.data() - global.found.rows.data(), rows.size());
                std::ranges::copy(ids, duckdb::FlatVector::GetData<int64_t>(columns.data[place]));
            } else {
                global.shape->layout.Read(rows, column.GetPrimaryIndex(), columns.data[place]);
            }
        }
        columns.SetCardinality(rows.size());
        if (local.filter) {
            // A new selection each time, since the output refers to it.
            duckdb::SelectionVector passing(rows.size());
            if (const auto count = local.filter->SelectExpression(columns, passing); count < rows.size()) {
                columns.Slice(passing, count);
            }
        }
        for (size_t place = 0; place < output.ColumnCount(); place++) {
            output.data[place].Reference(
                columns.data[scan.projection_ids.empty() ? place : scan.projection_ids[place]]);
        }
        output.SetCardinality(columns.size());
    }

    //! The plan owns it, though it is nobody's child.
    duckdb::PhysicalTableScan &scan;
    const LookupScanPlan plan;
};

} // namespace

duckdb::PhysicalOperator &LogicalLookupScan::CreatePlan(duckdb::ClientContext &,
                                                        duckdb::PhysicalPlanGenerator &planner) {
    auto &scan = planner.CreatePlan(*children[0]);
    if (scan.type != duckdb::PhysicalOperatorType::TABLE_SCAN) {
        return scan;
    }
    return planner.Make<PhysicalLookupScan>(scan.Cast<duckdb::PhysicalTableScan>(), std::move(plan),
                                            estimated_cardinality);
}

} // namespace stoker
