#pragma once

#include "executor/host/connections.hpp"
#include "executor/host/precedence.hpp"
#include "executor/views/refresh/run_state_table.hpp"
#include "executor/views/view_services.hpp"

#include <functional>
#include <stop_token>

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

    //! Runs `body` in a transaction that writes the table's database, again if it loses a race. It is committed if
    //! `body` returns true. Throws in place of committing a change that the store no longer asks for.
    void Transact(const TableRef &table, const std::function<bool()> &body);
    //! The same for the view's storage.
    void Transact(const std::function<bool()> &body) { Transact(view.Storage(), body); }
    //! Says what the transaction does in the history of the lake, if `table` is in one. Some lakes require that.
    void Announce(const TableRef &table, std::string_view action);
    //! With `clears`, a view that has no comment loses the one that its table has.
    void SetComment(bool clears = false);

    //! Whether the view's lake has its run state, but an older definition or none. Throws if another store has
    //! since given the view another query.
    bool IsLakeDefinitionBehind();
    //! In a transaction of its own, and only if it is behind.
    void UpdateLakeDefinition();

    const ViewServices &services;
    const std::stop_token stop;
    //! Under its databases' present aliases.
    const ViewDefinition view;
    BackgroundConnection &connection;
    RunStateTable states;
    //! Hears why the work must start again.
    std::function<void(std::string)> on_wait = [](const std::string &) {};

private:
    void RequireChangeIsWanted() const;
};

} // namespace stoker
