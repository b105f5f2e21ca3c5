#pragma once

#include "executor/views/incremental/maintenance_plan.hpp"
#include "executor/views/plan/view_plan.hpp"

namespace stoker {

//! A view's plan for incremental refreshes. It ends with the transaction that made it.
struct ViewMaintenance {
    incremental::MaintenancePlan plan;
    //! The names of the plan's tables, in its order.
    std::vector<TableRef> tables;
    //! Whether the view's table has just the query's columns, so that its rows can be read back and patched.
    bool is_patchable = false;
};

//! In the connection's open transaction. Throws incremental::Unmaintainable.
ViewMaintenance PlanViewMaintenance(BackgroundConnection &connection, const ViewDefinition &view, const ViewPlan &plan);

MaintenanceRules DescribeMaintenance(BackgroundConnection &connection, const ViewDefinition &view,
                                     const ViewPlan &plan);

} // namespace stoker
