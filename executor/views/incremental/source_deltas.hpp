#pragma once

#include "executor/source/ducklake/lake_delta.hpp"
#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/incremental/delta_rules.hpp"

namespace stoker::incremental {

//! What the read set says of one of a plan's tables.
struct TableHistory {
    uint64_t row_count = 0;
    //! A DuckDB table that has changed must only have been appended to.
    bool has_changed = false;
    //! For a lake table that has changed.
    LakeDelta::Origin origin;
};

//! Reads what has happened to a plan's tables and to the clock.
class SourceDeltas {
public:
    //! `histories` go with the plan's tables. It compares their files, and throws if history is lost.
    SourceDeltas(Runner &runner, const MaintenancePlan &plan, std::vector<TableHistory> histories);

    [[nodiscard]] int64_t TouchedRows() const;

    //! Reads the changed rows, and moves the state's marks and clock up to the present.
    Events Read(MaintenanceState &state);
    int64_t read_rows = 0;

private:
    Runner &runner;
    const MaintenancePlan &plan;
    const std::vector<TableHistory> histories;
    //! By the table's place.
    std::map<size_t, LakeDelta> lake_deltas;
};

//! For a full refresh: no change, and a state whose marks and clock stand at the present.
Events StartFromNow(Runner &runner, const MaintenancePlan &plan, const std::vector<TableHistory> &histories,
                    MaintenanceState &state);

} // namespace stoker::incremental
