#include "executor/host/planner_passes.hpp"

#include "common/invariant.hpp"
#include "executor/host/instance_state.hpp"

#include <array>
#include <atomic>

namespace stoker {

namespace {

//! Other sessions may be planning while the extension loads, so each pass is published by a flag of its own.
template <class Place, class Function>
class PassList {
public:
    void Set(Place place, Function function) {
        auto &pass = passes.at(static_cast<size_t>(place));
        STOKER_CHECK(!pass.is_set);
        pass.function = std::move(function);
        pass.is_set = true;
    }

    void Run(auto &input, auto &subject) const {
        for (const auto &pass : passes) {
            if (pass.is_set) {
                pass.function(input, subject);
            }
        }
    }

private:
    struct Entry {
        Function function;
        std::atomic<bool> is_set{false};
    };

    std::array<Entry, static_cast<size_t>(Place::COUNT)> passes;
};

struct BinderPasses final : duckdb::PlannerExtensionInfo {
    PassList<PostBindPass, BoundStatementPass> post_bind;
};

struct OptimizerPasses final : duckdb::OptimizerExtensionInfo {
    PassList<PreOptimizePass, PlanPass> before;
    PassList<OptimizePass, PlanPass> after;
};

struct PlannerPasses {
    explicit PlannerPasses(duckdb::DatabaseInstance &database) {
        duckdb::PlannerExtension planner;
        planner.planner_info = of_binder;
        planner.post_bind_function = [](duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
            if (statement.plan) {
                static_cast<BinderPasses &>(*input.info).post_bind.Run(input, statement);
            }
        };
        duckdb::PlannerExtension::Register(database.config, std::move(planner));

        using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;
        duckdb::OptimizerExtension optimizer;
        optimizer.optimizer_info = of_optimizer;
        optimizer.pre_optimize_function = [](duckdb::OptimizerExtensionInput &input, Plan &plan) {
            static_cast<OptimizerPasses &>(*input.info).before.Run(input, plan);
        };
        optimizer.optimize_function = [](duckdb::OptimizerExtensionInput &input, Plan &plan) {
            static_cast<OptimizerPasses &>(*input.info).after.Run(input, plan);
        };
        duckdb::OptimizerExtension::Register(database.config, std::move(optimizer));
    }

    const duckdb::shared_ptr<BinderPasses> of_binder = duckdb::make_shared_ptr<BinderPasses>();
    const duckdb::shared_ptr<OptimizerPasses> of_optimizer = duckdb::make_shared_ptr<OptimizerPasses>();
};

} // namespace

void RegisterPass(duckdb::DatabaseInstance &database, PostBindPass place, BoundStatementPass pass) {
    InstanceState<PlannerPasses>(database)->of_binder->post_bind.Set(place, std::move(pass));
}

void RegisterPass(duckdb::DatabaseInstance &database, PreOptimizePass place, PlanPass pass) {
    InstanceState<PlannerPasses>(database)->of_optimizer->before.Set(place, std::move(pass));
}

void RegisterPass(duckdb::DatabaseInstance &database, OptimizePass place, PlanPass pass) {
    InstanceState<PlannerPasses>(database)->of_optimizer->after.Set(place, std::move(pass));
}

} // namespace stoker
