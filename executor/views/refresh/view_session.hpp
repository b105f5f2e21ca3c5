#pragma once

#include "executor/views/plan/view_query.hpp"
#include "executor/views/refresh/run_state_table.hpp"
#include "executor/views/view_services.hpp"

namespace stoker {

//! A stop is honoured before the commit and not during it, where it could cut a checkpoint short.
void CommitWhole(Transaction &transaction, BackgroundConnection &connection, const std::stop_token &stop);

//! A connection, set up for work on one view's tables.
class ViewSession {
public:
    //! Throws if the view's database or its TO table's is not attached.
    ViewSession(const ViewServices &services, const ViewDefinition &definition, BackgroundConnection &connection,
                const std::stop_token &stop);
    ViewSession(const ViewSession &) = delete;

    //! Runs `body` in a transaction, again if it loses a race. It is committed if `body` returns true.
    //! Throws in place of committing a creation, rename or drop that the store no longer asks for.
    void Transact(const std::function<bool()> &body);
    //! Says what the transaction does in the history of the lake, if `table` is in one. Some lakes require that.
    void Announce(const TableRef &table, std::string_view action);
    void SetComment();

    const std::stop_token stop;
    //! Under its databases' present aliases.
    const ViewDefinition view;
    BackgroundConnection &connection;
    RunStateTable states;

private:
    void RequireChangeIsWanted() const;

    const ViewServices &services;
};

} // namespace stoker
