#pragma once

#include "catalog/table_ref.hpp"
#include "common/time.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

struct CatalogSnapshot;
class LakeInventory;
class LakeViews;
class QueryBinder;
class StatementChecker;

struct SearchPathEntry {
    std::string database;
    std::string schema;

    bool operator==(const SearchPathEntry &) const = default;
};

//! What a statement takes from the session that sent it.
struct SessionInfo {
    //! In order, and never empty. The first entry is where new tables go.
    std::vector<SearchPathEntry> search_path;
    std::string time_zone;
    //! As the session named it, so it may be a virtual group.
    std::string compute_group;
    //! The settings that change results, where they are not at their defaults.
    std::map<std::string, std::string> settings;
    //! The aliases of the databases that its open transaction has read, and so sees as they were then.
    std::vector<std::string> read_databases;
};

struct DatabaseInfo {
    //! As in TableRef::database_id.
    std::string id;
    std::string alias;
    //! DuckDB's name for the kind of catalog, such as "duckdb", "ducklake" or "postgres".
    std::string type;
    bool read_only = false;
    //! Whether Stoker polls its tables, as it does an Iceberg catalog's.
    bool is_polled = false;

    [[nodiscard]] bool IsLake() const { return type == "ducklake"; }
};

struct ColumnInfo {
    std::string name;
    //! As SQL.
    std::string type;

    bool operator==(const ColumnInfo &) const = default;
};

struct TableInfo {
    //! Spelled as the database spells it.
    TableRef ref;
    //! A plain view. A materialized view is a table.
    bool is_view = false;
    std::vector<ColumnInfo> columns;
};

//! One to three parts, unquoted.
using NameParts = std::vector<std::string>;

//! Resolves names as the session's DuckDB would, but sees no temporary table. Its errors have no position.
class TableResolver {
public:
    virtual ~TableResolver() = default;

    virtual std::optional<TableInfo> FindTable(const NameParts &name) = 0;
    //! Where CREATE TABLE would put it. Throws if that database or schema is missing.
    virtual TableRef PlaceTable(const NameParts &name) = 0;
    //! Everything that the name could mean, in search order, whether or not it exists.
    virtual std::vector<TableRef> Candidates(const NameParts &name) = 0;
    //! `. Did you mean "x"?` for a name that FindTable missed, or nothing.
    virtual std::string SuggestTable(const NameParts &name) = 0;
    //! Nothing if it is not attached.
    virtual std::optional<DatabaseInfo> FindDatabase(const std::string &database_id) = 0;
    virtual std::optional<DatabaseInfo> FindDatabaseByAlias(const std::string &alias) = 0;
};

//! All that the analyzer may know of the world outside the catalog.
struct Environment {
    TableResolver &tables;
    QueryBinder &queries;
    LakeInventory &lakes;
    LakeViews &lake_views;
    StatementChecker &statements;
};

struct AnalysisContext {
    const CatalogSnapshot &catalog;
    const SessionInfo &session;
    const Environment &environment;
    //! For definitions that record when they were made.
    TimePoint now;
    //! The plan will be shown and not run, so a costly Note is worth adding.
    bool explain = false;
};

} // namespace stoker
