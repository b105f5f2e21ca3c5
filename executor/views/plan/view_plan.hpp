#pragma once

#include "analyzer/views/query_binder.hpp"
#include "catalog/views/view_definition.hpp"
#include "executor/views/control/run_state.hpp"

#include <set>

namespace duckdb {
class ClientContext;
}

namespace stoker {

class BackgroundConnection;
class Databases;

//! A view's query, bound in one transaction. A refresh keeps it from its choice to its commit.
struct ViewPlan {
    BoundQuery bound;
    //! Gives the rows as they are stored: named, cast and sorted.
    std::string select;
    QueryMeaning meaning;
    //! The keys of the tables whose row ids, files or history it reads.
    std::set<std::string> layouts;
};

//! The view under its databases' present aliases.
ViewDefinition Located(const ViewDefinition &view, const Databases &databases);

//! Gives the connection the view's search path, time zone and settings. Workers must agree with each other, so with a
//! shared store the settings that the view does not keep take their defaults.
void AdoptSessionOf(const ViewDefinition &view, const Databases &databases, bool is_store_shared,
                    BackgroundConnection &connection);

//! Binds the query of a located view, and checks that its storage can hold the result. Throws SqlError.
ViewPlan PlanView(BackgroundConnection &connection, const Databases &databases, const ViewDefinition &view);
//! The same in any session, for a query whose rows follow from its tables alone. For any other it throws, before a
//! table function or a volatile one can run.
ViewPlan PlanRepeatableView(duckdb::ClientContext &context, const Databases &databases, const ViewDefinition &view,
                            bool may_read_globs);

//! The table or plain view of that name, as the connection's transaction sees it.
std::optional<TableInfo> LookUpTable(BackgroundConnection &connection, const TableRef &table);

} // namespace stoker
