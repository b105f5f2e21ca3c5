#include "executor/lookup/planner/key_collector.hpp"

#include "executor/lookup/table_shape.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>

namespace stoker {
namespace {

constexpr const char *NAME = "LOOKUP_KEYS";

class PhysicalKeyCollector final : public duckdb::PhysicalOperator {
public:
    PhysicalKeyCollector(duckdb::PhysicalPlan &plan, LogicalKeyCollector &logical)
        : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, logical.types, logical.estimated_cardinality),
          key(std::move(logical.expressions)), wanted(logical.wanted), matches_nulls(logical.matches_nulls) {}

    duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext &context) const override {
        return duckdb::make_uniq<State>(context.client, *this);
    }

    duckdb::OperatorResultType Execute(duckdb::ExecutionContext &, duckdb::DataChunk &input, duckdb::DataChunk &output,
                                       duckdb::GlobalOperatorState &, duckdb::OperatorState &state) const override {
        if (auto &own = state.Cast<State>(); own.is_wanted) {
            own.is_wanted = Collect(input, own);
        }
        output.Reference(input);
        return duckdb::OperatorResultType::NEED_MORE_INPUT;
    }

    bool ParallelOperator() const override { return true; }
    std::string GetName() const override { return NAME; }

private:
    struct State final : duckdb::OperatorState {
        State(duckdb::ClientContext &context, const PhysicalKeyCollector &collector)
            : executor(context, collector.key) {
            duckdb::vector<duckdb::LogicalType> key_types;
            for (const auto &part : collector.key) {
                key_types.push_back(part->return_type);
            }
            keys.Initialize(context, key_types);
        }

        duckdb::ExpressionExecutor executor;
        duckdb::DataChunk keys;
        duckdb::Vector hashes{duckdb::LogicalType::HASH};
        bool is_wanted = true;
    };

    bool Collect(duckdb::DataChunk &input, State &state) const {
        auto &keys = state.keys;
        keys.Reset();
        state.executor.Execute(input, keys);
        keys.Flatten();
        const auto has_null = [&](duckdb::Vector &part) {
            return !duckdb::FlatVector::Validity(part).CheckAllValid(keys.size());
        };
        if (matches_nulls && std::ranges::any_of(keys.data, has_null)) {
            wanted->GiveUp();
            return false;
        }
        HashKeys(keys, keys.ColumnCount(), state.hashes);
        return wanted->Add({duckdb::FlatVector::GetData<uint64_t>(state.hashes), keys.size()});
    }

    const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> key;
    const std::shared_ptr<WantedKeys> wanted;
    const bool matches_nulls;
};

} // namespace

duckdb::PhysicalOperator &LogicalKeyCollector::CreatePlan(duckdb::ClientContext &,
                                                          duckdb::PhysicalPlanGenerator &planner) {
    auto &child = planner.CreatePlan(*children[0]);
    auto &collector = planner.Make<PhysicalKeyCollector>(*this);
    collector.children.push_back(child);
    return collector;
}

std::string LogicalKeyCollector::GetName() const {
    return NAME;
}

} // namespace stoker
