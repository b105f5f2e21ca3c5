#pragma once

#include "common/json.hpp"
#include "executor/views/control/method_choice.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

//! A view's table or a hidden one, as the last refresh left it.
struct KeptTable {
    int64_t rows = 0;
    //! How many rows have been inserted since the table was made.
    int64_t inserted = 0;
    //! Since its small files were last merged.
    int64_t patches = 0;
    //! Since it was last written whole: the rows deleted, and about how many positions its delete files have taken.
    int64_t deleted = 0;
    int64_t delete_work = 0;
};
BOOST_DESCRIBE_STRUCT(KeptTable, (), (rows, inserted, patches, deleted, delete_work))

//! How far a DuckDB table has been read.
struct AppendMark {
    int64_t next_row_id = 0;
    int64_t rows = 0;
};
BOOST_DESCRIBE_STRUCT(AppendMark, (), (next_row_id, rows))

//! What an incremental refresh starts from, beside the read set. It commits with the rows.
struct MaintenanceState {
    std::string fingerprint;
    KeptTable view;
    std::vector<KeptTable> hidden;
    //! The values that the query's moving bounds had, as text.
    std::vector<std::optional<std::string>> clock;
    //! By the table's place among the plan's.
    std::map<size_t, AppendMark> marks;
};
BOOST_DESCRIBE_STRUCT(MaintenanceState, (), (fingerprint, view, hidden, clock, marks))

//! What one refresh leaves for the next one's choice of a method.
struct Maintenance {
    RefreshCosts costs;
    std::optional<MaintenanceState> state;
};
BOOST_DESCRIBE_STRUCT(Maintenance, (), (costs, state))

} // namespace stoker
