#pragma once

#include "executor/views/rewrite/block.hpp"
#include "executor/views/rewrite/conditions.hpp"

#include <unordered_set>

namespace stoker::rewrite {

// Enough of two blocks to rule out most views without binding them. Both take keys that are not exact.

//! It holds nothing of a plan or a session, so it can be kept.
struct ViewOutline {
    ViewOutline(PlanKeys &keys, const Block &view);

    std::vector<Key> inputs;
    Conditions conditions;
    bool is_grouped;
    //! The columns whose single values it keeps or tests, and the arguments of its aggregates.
    std::unordered_set<Key> known;
};

class QueryOutline {
public:
    QueryOutline(PlanKeys &keys, const Block &query);

    //! False only where MatchBlock would fail.
    [[nodiscard]] bool MayUse(const ViewOutline &view) const;

private:
    struct Need {
        //! A view that knows this needs none of the columns.
        Key whole;
        //! Each column's input, and then its own key.
        std::vector<std::pair<Key, Key>> columns;
    };

    const BlockKeys of_query;
    const Facts facts;
    const bool is_grouped;
    bool has_self_join = false;
    std::vector<Need> needs;
};

} // namespace stoker::rewrite
