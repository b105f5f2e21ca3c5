#pragma once

#include "catalog/views/view_definition.hpp"
#include "executor/views/control/run_state.hpp"

namespace stoker {

class BackgroundConnection;

struct StateChange {
    const ViewDefinition &view;
    int64_t expected_run;
    const RunState &state;
};

//! The run states of the views that are stored in one database, found by the view's name. A DuckDB database has one
//! table for all. A lake has one for each, since its transactions conflict by file and not by row.
//! Each call works in the connection's transaction.
class RunStateTable {
public:
    //! `storage` is any table of that database, under its present alias.
    RunStateTable(BackgroundConnection &connection, const TableRef &storage);

    //! Makes what the database's views share. Commit it before the first Put.
    void Prepare();

    //! It may be that of another view which had the name.
    std::optional<RunState> Read(const ViewDefinition &view);
    //! The same for many, in their order.
    std::vector<std::optional<RunState>> Read(const std::vector<const ViewDefinition *> &views);

    void Put(const ViewDefinition &view, const RunState &state);
    //! The fence. False unless each view's stored state was at the run expected. In a lake it takes one view.
    [[nodiscard]] bool Advance(const std::vector<StateChange> &changes);
    void Remove(const ViewDefinition &view);

private:
    [[nodiscard]] TableRef TableOf(const ViewDefinition &view) const;

    BackgroundConnection &connection;
    const bool is_lake;
    const TableRef shared_table;
};

} // namespace stoker
