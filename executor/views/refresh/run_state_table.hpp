#pragma once

#include "executor/views/control/run_state.hpp"
#include "executor/views/refresh/lake_definition.hpp"

#include <vector>

namespace duckdb {
class ClientContext;
}

namespace stoker {

class BackgroundConnection;

struct StateChange {
    const ViewDefinition &view;
    //! The state that must be stored now.
    const RunState &expected;
    const RunState &state;
};

//! The run states of the views that are stored in one database, found by the view's name. A DuckDB database has one
//! table for all. A lake has one for each, since its transactions conflict by table and not by row, and that table's
//! comment holds the view's definition. Each call works in the connection's transaction.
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

    //! Stores the definition too. It reads nothing, so it also mends a table whose file is lost.
    void Put(const ViewDefinition &view, const RunState &state);
    //! The fence. False unless each view's stored state was the one expected. In a lake it takes one view.
    [[nodiscard]] bool Advance(const std::vector<StateChange> &changes);
    void Remove(const ViewDefinition &view);

    //! Nothing outside a lake, and for a view of format 1.
    std::optional<DefinitionInLake> ReadDefinition(const ViewDefinition &view, const Databases &databases);
    //! Does nothing outside a lake.
    void WriteDefinition(const ViewDefinition &view);

    [[nodiscard]] TableRef TableOf(const ViewDefinition &view) const;

private:
    BackgroundConnection &connection;
    const TableRef shared_table;
};

//! The name of the run state's table, for a view that is stored in a lake.
std::string StateTableName(const ViewDefinition &view);
//! Whether the context's transaction sees the definition of a view of this name in the name's own lake.
bool HasLakeDefinition(duckdb::ClientContext &context, const TableRef &name);

} // namespace stoker
