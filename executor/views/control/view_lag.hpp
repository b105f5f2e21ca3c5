#pragma once

#include "catalog/views/view_graph.hpp"
#include "executor/views/control/view_messages.hpp"

#include <functional>
#include <unordered_map>

namespace stoker {

//! How far behind a view is. It is judged from what the rows were made of, so it needs no live worker.
struct Arrears {
    //! The oldest source commit that the rows do not reflect, through all parents.
    FirstChange behind;
    //! Since when a refresh has been owed, also by a parent that cannot give it.
    std::optional<TimePoint> due_since;
};

//! `first_change` is Source::FirstChangeAfter. All are by the views' ids.
std::unordered_map<int64_t, Arrears>
FindArrears(const CatalogSnapshot &catalog, const std::function<const ViewReport &(int64_t)> &report_of,
            const std::function<FirstChange(const TableRef &, const Version &)> &first_change);

} // namespace stoker
