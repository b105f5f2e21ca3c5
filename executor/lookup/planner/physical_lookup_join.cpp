#include "executor/lookup/planner/physical_lookup_join.hpp"

#include "executor/lookup/planner/logical_lookup_join.hpp"
#include "executor/lookup/prober.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>

namespace stoker {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::OperatorResultType;

constexpr idx_t MAX_HELD_ROWS = 128 * STANDARD_VECTOR_SIZE;

//! Chunks to be read back in the order that they came.
class HeldChunks {
public:
    HeldChunks(duckdb::ClientContext &context, const duckdb::vector<duckdb::LogicalType> &types)
        : chunks(context, types) {
        chunks.InitializeScanChunk(current);
    }

    void Rewind() { chunks.InitializeScan(scan, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY); }
    bool Next() { return chunks.Scan(scan, current); }

    duckdb::ColumnDataCollection chunks;
    DataChunk current;

private:
    duckdb::ColumnDataScanState scan;
};

} // namespace

class PhysicalLookupJoin::State final : public duckdb::OperatorState {
public:
    State(duckdb::ClientContext &context, const PhysicalLookupJoin &join, std::shared_ptr<const ProbeSource> pinned)
        : context(context), join(join), source(std::move(pinned)), layout(source->version->shape->layout),
          prober(context, *source), key_executor(context, join.key) {
        keys.Initialize(context, source->version->shape->KeyTypes());
        if (join.condition) {
            condition_executor.emplace(context, *join.condition);
            matches.Initialize(context, join.types);
        }
    }

    OperatorResultType Push(DataChunk &input, DataChunk &output) {
        if (!is_draining) {
            keys.Reset();
            key_executor.Execute(input, keys);
            if (!join.may_hold_input) {
                prober.Find(keys);
            }
            if (!join.may_hold_input || (prober.TryFind(keys) && !held_input)) {
                Emit(input, output);
                prober.locator.ReleaseFetched();
                return OperatorResultType::NEED_MORE_INPUT;
            }
            Hold(input);
            if (held_input->chunks.Count() < MAX_HELD_ROWS) {
                return OperatorResultType::NEED_MORE_INPUT;
            }
        }
        return Drain(output) ? OperatorResultType::HAVE_MORE_OUTPUT : OperatorResultType::NEED_MORE_INPUT;
    }

    //! Joins the next chunk that was held back. False when there is none.
    bool Drain(DataChunk &output) {
        if (!held_input) {
            return false;
        }
        if (!std::exchange(is_draining, true)) {
            prober.locator.Fetch();
            held_input->Rewind();
            held_keys->Rewind();
        }
        if (held_input->Next() && held_keys->Next()) {
            prober.Find(held_keys->current);
            Emit(held_input->current, output);
            return true;
        }
        prober.locator.ReleaseFetched();
        held_input.reset();
        held_keys.reset();
        return is_draining = false;
    }

private:
    void Hold(DataChunk &input) {
        prober.locator.ReleaseFiles();
        if (!held_input) {
            held_input.emplace(context, input.GetTypes());
            held_keys.emplace(context, keys.GetTypes());
        }
        held_input->chunks.Append(input);
        held_keys->chunks.Append(keys);
    }

    void Emit(DataChunk &input, DataChunk &output) {
        const auto rows = prober.Rows();
        // A new selection each time, since the output refers to it.
        duckdb::SelectionVector matched(input.size());
        idx_t count = 0;
        gathered.resize(rows.size());
        for (idx_t i = 0; i < rows.size(); i++) {
            matched.set_index(count, i);
            gathered[count] = rows[i];
            count += rows[i] ? 1 : 0;
        }
        gathered.resize(count);
        source->index->probes += input.size();
        source->index->hits += count;
        if (join.is_left) {
            if (condition_executor && count > 0) {
                DropFailingMatches(input, matched);
            }
            std::ranges::replace(rows, nullptr, layout.NullRow());
            Combine(input, nullptr, rows, output);
        } else if (count > 0) {
            Combine(input, count == input.size() ? nullptr : &matched, gathered, output);
        }
        prober.locator.ReleaseFiles();
    }

    void DropFailingMatches(DataChunk &input, const duckdb::SelectionVector &matched) {
        matches.Reset();
        Combine(input, &matched, gathered, matches);
        duckdb::SelectionVector passing(matches.size());
        const auto count = condition_executor->SelectExpression(matches, passing);
        const auto rows = prober.Rows();
        std::ranges::fill(rows, nullptr);
        for (idx_t i = 0; i < count; i++) {
            rows[matched.get_index(passing.get_index(i))] = gathered[passing.get_index(i)];
        }
    }

    //! The selected input, or all of it, beside the rows.
    void Combine(DataChunk &input, const duckdb::SelectionVector *selection, std::span<const RowPointer> rows,
                 DataChunk &output) const {
        if (selection) {
            output.Slice(input, *selection, rows.size());
        }
        for (idx_t column = 0; column < input.ColumnCount() && !selection; column++) {
            output.data[column].Reference(input.data[column]);
        }
        for (idx_t column = 0; column < output.ColumnCount() - input.ColumnCount(); column++) {
            auto &result = output.data[input.ColumnCount() + column];
            if (join.unused_columns.contains(column)) {
                result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
                duckdb::ConstantVector::SetNull(result, true);
            } else {
                layout.Read(rows, column, result);
            }
        }
        output.SetCardinality(rows.size());
    }

    duckdb::ClientContext &context;
    const PhysicalLookupJoin &join;
    const std::shared_ptr<const ProbeSource> source;
    const RowLayout &layout;
    Prober prober;
    duckdb::ExpressionExecutor key_executor;
    DataChunk keys;
    std::vector<RowPointer> gathered;
    std::optional<duckdb::ExpressionExecutor> condition_executor;
    DataChunk matches;
    std::optional<HeldChunks> held_input;
    std::optional<HeldChunks> held_keys;
    bool is_draining = false;
};

PhysicalLookupJoin::PhysicalLookupJoin(duckdb::PhysicalPlan &plan, LogicalLookupJoin &join,
                                       const std::shared_ptr<const ProbeSource> &source)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, join.types, join.estimated_cardinality),
      source(source), is_left(join.is_left), may_hold_input(!source->RowsMayFit()), description(join.description),
      unused_columns(join.unused_columns) {
    for (auto &expression : join.expressions) {
        if (key.size() < join.key_width) {
            key.push_back(std::move(expression));
        } else if (!condition) {
            condition = std::move(expression);
        } else {
            condition = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
                duckdb::ExpressionType::CONJUNCTION_AND, std::move(condition), std::move(expression));
        }
    }
}

duckdb::unique_ptr<duckdb::OperatorState>
PhysicalLookupJoin::GetOperatorState(duckdb::ExecutionContext &context) const {
    auto pinned = source.lock();
    if (!pinned || !pinned->version) {
        throw duckdb::InvalidInputException("a lookup join's plan has outlived its transaction. Prepare it again");
    }
    return duckdb::make_uniq<State>(context.client, *this, std::move(pinned));
}

OperatorResultType PhysicalLookupJoin::Execute(duckdb::ExecutionContext &, DataChunk &input, DataChunk &output,
                                               duckdb::GlobalOperatorState &, duckdb::OperatorState &state) const {
    return state.Cast<State>().Push(input, output);
}

duckdb::OperatorFinalizeResultType PhysicalLookupJoin::FinalExecute(duckdb::ExecutionContext &, DataChunk &output,
                                                                    duckdb::GlobalOperatorState &,
                                                                    duckdb::OperatorState &state) const {
    return state.Cast<State>().Drain(output) ? duckdb::OperatorFinalizeResultType::HAVE_MORE_OUTPUT
                                             : duckdb::OperatorFinalizeResultType::FINISHED;
}

// Rows that were held back belong to no batch of the true source. DuckDB asks this before it relies on batches.
duckdb::vector<duckdb::const_reference<duckdb::PhysicalOperator>> PhysicalLookupJoin::GetSources() const {
    if (may_hold_input) {
        return {*this};
    }
    return PhysicalOperator::GetSources();
}

duckdb::InsertionOrderPreservingMap<std::string> PhysicalLookupJoin::ParamsToString() const {
    auto parameters = description;
    SetEstimatedCardinality(parameters, estimated_cardinality);
    return parameters;
}

} // namespace stoker
