#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace stoker {

//! A table by name, in a database that is known by its identity. The table need not exist.
struct TableRef {
    //! From LakeDatabaseId, AliasDatabaseId, HOME_DATABASE_ID or GLOB_DATABASE_ID.
    std::string database_id;
    //! The alias when this was resolved. Databases::Locate gives today's.
    std::string database;
    std::string schema;
    std::string name;

    //! Equal for every spelling and alias of one table. A schema's keys, and a database's, sort together.
    [[nodiscard]] std::string Key() const;
    //! All three parts in quotes, to run.
    [[nodiscard]] std::string Sql() const;
    //! All three parts, quoted where they must be, to show.
    [[nodiscard]] std::string Display() const;

    [[nodiscard]] bool IsInLake() const;
    [[nodiscard]] bool IsGlob() const;

    bool operator==(const TableRef &other) const { return Key() == other.Key(); }
};

//! Whether `scope` is the table, or its schema without a name, or its database without either.
bool IsWithin(const TableRef &table, const TableRef &scope);

//! The DuckDB database that holds a private store. Its definitions follow it when the file is renamed.
inline constexpr std::string_view HOME_DATABASE_ID = "home";
std::string LakeDatabaseId(std::string_view lake_id);
//! Any other database has no identity but its alias.
std::string AliasDatabaseId(std::string_view alias);
//! Globs of Parquet files are the tables of one database that is always there, and has no alias and no schemas.
inline constexpr std::string_view GLOB_DATABASE_ID = "files";
TableRef GlobRef(std::string glob);
//! The id of the database's LakeState: a lake's own, and else the database's.
std::string StateIdOf(std::string_view database_id);
//! The inverse of LakeDatabaseId. Empty for a database that is no lake.
std::string_view LakeIdIn(std::string_view database_id);

void to_json(nlohmann::json &json, const TableRef &table);
void from_json(const nlohmann::json &json, TableRef &table);

} // namespace stoker
