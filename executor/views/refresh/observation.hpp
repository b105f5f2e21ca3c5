#pragma once

#include "executor/views/control/refresh_choice.hpp"
#include "executor/views/plan/view_plan.hpp"
#include "executor/views/refresh/view_session.hpp"

namespace stoker {

//! What one transaction sees of a view's sources and its table, beside what the last refresh saw.
struct Observation {
    //! By ReadKey.
    ReadSet reads;
    //! The table that a refresh writes.
    std::optional<TableInfo> table;
    //! Its version, for a replacing view.
    std::optional<Version> own;
    Changes changes;
    //! The change of each source, by ReadKey.
    std::map<std::string, Change> changed;
    //! The stored versions could not show the next change as well as these can.
    bool has_better_reads = false;
    //! Whether it reads a stand-in, and whether the last refresh did. Those rows are no version of the parent's table.
    bool has_stand_in = false;
    bool had_stand_in = false;
};

//! Reads in the session's open transaction. `stand_ins` are the ReadKeys of the parents whose rows it has computed.
Observation Observe(ViewSession &session, const ViewPlan &plan, const RunState &last,
                    const std::vector<std::string> &stand_ins);
//! The version of the table that a refresh writes. Nothing if it is gone.
std::optional<Version> VersionOfStorage(ViewSession &session);
bool HasLostFiles(ViewSession &session, const TableRef &table, bool is_thorough = false);
//! The greatest change among the tables that the definition lists. It binds and runs none of the view's SQL.
Change ChangeOfListedSources(ViewSession &session, const RunState &last);

} // namespace stoker
