#pragma once

#include "analyzer/views/query_binder.hpp"
#include "catalog/views/view_definition.hpp"
#include "executor/host/connections.hpp"

namespace stoker {

class Databases;

struct PlannedQuery {
    BoundQuery bound;
    //! Gives the rows as they are stored: named, cast and sorted.
    std::string select;
    //! Differs if the same text has come to mean something else: other tables, plain views, macros or columns.
    uint64_t digest = 0;
};

//! The view under its databases' present aliases.
ViewDefinition Located(const ViewDefinition &view, const Databases &databases);

//! Gives the connection the view's search path and time zone.
void AdoptSessionOf(const ViewDefinition &view, const Databases &databases, BackgroundConnection &connection);

//! Binds the query of a located view, and checks that its storage can hold the result. Throws SqlError.
PlannedQuery PlanViewQuery(BackgroundConnection &connection, const Databases &databases, const ViewDefinition &view);

//! Whether `scope` is the table, or its schema without a name, or its database without either.
bool IsWithin(const TableRef &table, const TableRef &scope);

//! The table or plain view of that name, as the connection's transaction sees it.
std::optional<TableInfo> LookUpTable(BackgroundConnection &connection, const TableRef &table);

} // namespace stoker
