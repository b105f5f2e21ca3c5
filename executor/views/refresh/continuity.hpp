#pragma once

#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/control/refresh_order.hpp"
#include "executor/views/incremental/refresh_writes.hpp"
#include "executor/views/plan/view_maintenance.hpp"
#include "executor/views/refresh/observation.hpp"

namespace stoker {

// Whether a refresh can carry on from the last one. Each obstacle is worded for `last_method_reason`, and is empty if
// there is none. Each call works in the transaction that observed.

//! From the versions alone, without the touched rows.
ChangeSize SizeOfChange(const Observation &seen, const RunState &last);

//! What has happened to the view itself.
std::string ObstacleInView(const Observation &seen, const RefreshOrder &order);

struct SourceHistories {
    //! They go with the plan's tables. With an obstacle they have only their row counts.
    std::vector<incremental::TableHistory> tables;
    std::string obstacle;
};

SourceHistories HistoriesOf(ViewSession &session, const ViewMaintenance &maintenance, const Observation &seen,
                            const RunState &last);

//! The tables of a view that has a state. Nothing unless the hidden ones are as its last refresh left them.
std::optional<incremental::Storage> FindStorage(ViewSession &session, const ViewMaintenance &maintenance,
                                                const RunState &last);

} // namespace stoker
