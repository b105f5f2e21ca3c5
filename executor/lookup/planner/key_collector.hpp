#pragma once

#include "executor/host/transparent_operator.hpp"
#include "executor/lookup/planner/wanted_keys.hpp"

namespace stoker {

//! Passes on the build side of a hash join, and notes its keys for the scan on the other side, which starts only when
//! the build has ended. Its expressions are the key, in the index's order and types.
class LogicalKeyCollector final : public TransparentOperator {
public:
    duckdb::PhysicalOperator &CreatePlan(duckdb::ClientContext &context,
                                         duckdb::PhysicalPlanGenerator &planner) override;
    [[nodiscard]] std::string GetName() const override;

    std::shared_ptr<WantedKeys> wanted;
    //! Whether the join matches a NULL in the key with another. An index has no such keys.
    bool matches_nulls = false;
};

} // namespace stoker
