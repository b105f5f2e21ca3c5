#pragma once

#include "executor/source/table_delta.hpp"
#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/incremental/delta_rules.hpp"

namespace stoker::incremental {

//! What the read set says of one of a plan's tables.
struct TableHistory {
    uint64_t row_count = 0;
    //! As Source::OpenDelta. Null unless the table has changed.
    std::function<std::unique_ptr<TableDelta>(duckdb::TableCatalogEntry &)> open_delta;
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
    std::map<size_t, std::unique_ptr<TableDelta>> deltas;
};

//! For a full refresh: no change, and a state whose marks and clock stand at the present.
Events StartFromNow(Runner &runner, const MaintenancePlan &plan, const std::vector<TableHistory> &histories,
                    MaintenanceState &state);

} // namespace stoker::incremental
