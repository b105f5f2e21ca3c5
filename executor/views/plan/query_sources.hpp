#pragma once

#include "catalog/table_ref.hpp"

#include <map>
#include <set>
#include <string>

namespace duckdb {
class CatalogEntry;
class LogicalGet;
class LogicalOperator;
} // namespace duckdb

namespace stoker {

class Databases;

//! What a query may read.
enum class Allowed { TABLES, TABLES_AND_GLOBS, ANYTHING };

//! What a query's rows depend on, gathered while DuckDB binds it.
class QuerySources {
public:
    //! Unless anything goes, it throws SqlError in place of noting an `unskippable_reason`, before DuckDB binds the
    //! cause.
    QuerySources(const Databases &databases, Allowed allowed) : databases(databases), allowed(allowed) {}

    //! Each entry that the binder looks up. Unlike the plan, these include what it folds into constants.
    void NoteEntry(duckdb::CatalogEntry &entry);
    void NotePlan(const duckdb::LogicalOperator &plan);

    //! Tables and plain views, by key.
    std::map<std::string, TableRef> tables;
    //! The keys of those whose row ids, files or history it reads.
    std::set<std::string> layouts;
    bool reads_watched_table = false;
    std::string unskippable_reason;
    //! The text of the plain views, macros and types that it uses.
    std::set<std::string> definitions;
    //! The names and types of the columns that it reads from each glob.
    std::set<std::string> file_columns;
    //! One text for each function that the host has registered, which differs if it is registered again.
    std::set<std::string> host_functions;

private:
    void NoteFunction(duckdb::CatalogEntry &entry);
    //! Gives its key, or nothing for one that is in no attached database.
    std::string NoteTable(duckdb::CatalogEntry &entry);
    void NoteDefinition(const duckdb::CatalogEntry &entry, const std::string &text);
    void NoteScan(const duckdb::LogicalGet &scan);
    void NeverSkip(std::string reason);

    const Databases &databases;
    const Allowed allowed;
    std::map<std::string, size_t> defining_databases;
};

} // namespace stoker
