#include "executor/host/pacing.hpp"

#include "executor/host/metered_session.hpp"
#include "executor/host/transparent_operator.hpp"

#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>

namespace stoker {
namespace {

using Operator = duckdb::LogicalOperatorType;
using Session = duckdb::shared_ptr<MeteredSession>;

constexpr const char *NAME = "PACE";

class PhysicalPace final : public duckdb::PhysicalOperator {
public:
    PhysicalPace(duckdb::PhysicalPlan &plan, const PhysicalOperator &child, Session session)
        : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, child.GetTypes(),
                           child.estimated_cardinality),
          session(std::move(session)) {}

    duckdb::unique_ptr<duckdb::GlobalOperatorState> GetGlobalOperatorState(duckdb::ClientContext &) const override {
        return duckdb::make_uniq<State>(session->budget->threads);
    }

    duckdb::OperatorResultType Execute(duckdb::ExecutionContext &, duckdb::DataChunk &input, duckdb::DataChunk &output,
                                       duckdb::GlobalOperatorState &, duckdb::OperatorState &) const override {
        session->Pace();
        output.Reference(input);
        return duckdb::OperatorResultType::NEED_MORE_INPUT;
    }

    bool ParallelOperator() const override { return true; }
    std::string GetName() const override { return NAME; }

private:
    struct State final : duckdb::GlobalOperatorState {
        explicit State(std::shared_ptr<ThreadGate> threads) : threads(std::move(threads)) {}
        duckdb::idx_t MaxThreads(duckdb::idx_t of_source) override { return threads ? threads->Share() : of_source; }

        const std::shared_ptr<ThreadGate> threads;
    };

    const Session session;
};

class LogicalPace final : public TransparentOperator {
public:
    explicit LogicalPace(Session session) : session(std::move(session)) {}

    duckdb::PhysicalOperator &CreatePlan(duckdb::ClientContext &, duckdb::PhysicalPlanGenerator &planner) override {
        auto &child = planner.CreatePlan(*children[0]);
        auto &pace = planner.Make<PhysicalPace>(child, session);
        pace.children.push_back(child);
        return pace;
    }

    [[nodiscard]] std::string GetName() const override { return NAME; }

private:
    const Session session;
};

//! Those in which a pipeline ends, and that take any operator for a child.
bool IsSink(const duckdb::LogicalOperator &op) {
    constexpr std::array SINKS{Operator::LOGICAL_AGGREGATE_AND_GROUP_BY,
                               Operator::LOGICAL_WINDOW,
                               Operator::LOGICAL_ORDER_BY,
                               Operator::LOGICAL_TOP_N,
                               Operator::LOGICAL_LIMIT,
                               Operator::LOGICAL_DISTINCT,
                               Operator::LOGICAL_COMPARISON_JOIN,
                               Operator::LOGICAL_DELIM_JOIN,
                               Operator::LOGICAL_ANY_JOIN,
                               Operator::LOGICAL_ASOF_JOIN,
                               Operator::LOGICAL_CROSS_PRODUCT,
                               Operator::LOGICAL_EXCEPT,
                               Operator::LOGICAL_INTERSECT,
                               Operator::LOGICAL_MATERIALIZED_CTE,
                               Operator::LOGICAL_INSERT,
                               Operator::LOGICAL_DELETE,
                               Operator::LOGICAL_UPDATE,
                               Operator::LOGICAL_CREATE_TABLE,
                               Operator::LOGICAL_COPY_TO_FILE};
    return std::ranges::count(SINKS, op.type) > 0;
}

//! A statement that writes gives a count, and must stay the root of its plan.
bool GivesRows(const duckdb::LogicalOperator &op) {
    return op.type == Operator::LOGICAL_PROJECTION || op.type == Operator::LOGICAL_GET ||
           op.type == Operator::LOGICAL_FILTER || op.type == Operator::LOGICAL_UNION;
}

void PaceSinks(duckdb::LogicalOperator &op, const Session &session) {
    for (auto &child : op.children) {
        PaceSinks(*child, session);
        if (IsSink(op)) {
            TransparentOperator::Insert(duckdb::make_uniq<LogicalPace>(session), child);
        }
    }
}

} // namespace

void PacePlan(duckdb::OptimizerExtensionInput &input, duckdb::unique_ptr<duckdb::LogicalOperator> &plan) {
    const auto session = MeteredSession::Of(input.context);
    if (!session || !session->budget->IsLimited()) {
        return;
    }
    PaceSinks(*plan, session);
    if (GivesRows(*plan)) {
        TransparentOperator::Insert(duckdb::make_uniq<LogicalPace>(session), plan);
    }
}

} // namespace stoker
