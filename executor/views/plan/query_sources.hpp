#pragma once

#include "catalog/table_ref.hpp"

#include <map>
#include <string>

namespace duckdb {
class CatalogEntry;
class LogicalOperator;
} // namespace duckdb

namespace stoker {

class Databases;

//! What a query's rows depend on, gathered while DuckDB binds it.
class QuerySources {
public:
    explicit QuerySources(const Databases &databases) : databases(databases) {}

    //! Each entry that the binder looks up. Unlike the plan, these include what it folds into constants.
    void NoteEntry(duckdb::CatalogEntry &entry);
    void NotePlan(const duckdb::LogicalOperator &plan);

    //! Tables and plain views, by key.
    std::map<std::string, TableRef> tables;
    bool reads_watched_table = false;
    std::string unskippable_reason;
    //! The text of the plain views, macros and types that it uses.
    std::string definitions;

private:
    void NoteTable(duckdb::CatalogEntry &entry);
    void NeverSkip(std::string reason);

    const Databases &databases;
};

} // namespace stoker
