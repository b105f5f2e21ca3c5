#pragma once

#include "analyzer/environment.hpp"

#include <string>
#include <vector>

namespace stoker {

struct ViewDefinition;

//! What a view's query gives and reads, once names are resolved and plain views and macros are expanded.
struct BoundQuery {
    //! As they will be stored.
    std::vector<ColumnInfo> columns;
    //! The query's own names for its columns, before any column list.
    std::vector<std::string> query_names;
    //! In the order of their keys.
    std::vector<TableRef> sources;
    //! Whether one of the sources is a table whose commits we see.
    bool reads_watched_table = false;
    //! Why its rows can change while its sources do not. Empty if they cannot, so that a refresh can be skipped.
    std::string unskippable_reason;
};

//! How a view's query would be refreshed incrementally.
struct MaintenanceRules {
    //! What stands in the way, as in "it calls random()". Empty if nothing does.
    std::string obstacle;
    //! One for each operator, indented under its reader.
    std::vector<std::string> lines;
};

class QueryBinder {
public:
    virtual ~QueryBinder() = default;

    //! Binds as a refresh would, and checks that the view's storage can hold the result. It runs nothing.
    //! A SqlError's position, if it has one, is within `view.query.text`.
    virtual BoundQuery Bind(const ViewDefinition &view) = 0;
    //! For a view that binds.
    virtual MaintenanceRules RulesOf(const ViewDefinition &view) = 0;
};

} // namespace stoker
