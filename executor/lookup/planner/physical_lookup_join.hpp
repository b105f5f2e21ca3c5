#pragma once

#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/planner/expression.hpp>

#include <memory>

namespace stoker {

class LogicalLookupJoin;
struct ProbeSource;

inline constexpr const char *LOOKUP_JOIN_NAME = "LOOKUP_JOIN";

//! Streams its input through a lookup index, on as many threads as the input has.
//!
//! A table that is larger than the limits has some rows read from its data files. One such read costs about the same
//! for a vector of keys as for a hundred, so the operator then holds its input back and reads for all of it at once.
class PhysicalLookupJoin final : public duckdb::PhysicalOperator {
public:
    //! Takes the logical operator's expressions.
    PhysicalLookupJoin(duckdb::PhysicalPlan &plan, LogicalLookupJoin &join,
                       const std::shared_ptr<const ProbeSource> &source);

    duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext &context) const override;
    duckdb::OperatorResultType Execute(duckdb::ExecutionContext &context, duckdb::DataChunk &input,
                                       duckdb::DataChunk &output, duckdb::GlobalOperatorState &global_state,
                                       duckdb::OperatorState &state) const override;
    duckdb::OperatorFinalizeResultType FinalExecute(duckdb::ExecutionContext &context, duckdb::DataChunk &output,
                                                    duckdb::GlobalOperatorState &global_state,
                                                    duckdb::OperatorState &state) const override;
    bool ParallelOperator() const override { return true; }
    bool RequiresFinalExecute() const override { return may_hold_input; }
    duckdb::vector<duckdb::const_reference<duckdb::PhysicalOperator>> GetSources() const override;

    std::string GetName() const override { return LOOKUP_JOIN_NAME; }
    duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override;

private:
    class State;

    const std::weak_ptr<const ProbeSource> source;
    const bool is_left;
    const bool may_hold_input;
    const duckdb::InsertionOrderPreservingMap<std::string> description;
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> key;
    //! Null if there is none.
    duckdb::unique_ptr<duckdb::Expression> condition;
    const duckdb::unordered_set<duckdb::idx_t> unused_columns;
};

} // namespace stoker
