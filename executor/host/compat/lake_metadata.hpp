#pragma once

#include <string>
#include <string_view>

namespace stoker {

enum class MetadataKind { DUCKDB, SQLITE, POSTGRES, QUACK };

//! Where a lake's metadata tables are, and how to read them quickly.
struct LakeMetadata {
    MetadataKind kind = MetadataKind::DUCKDB;
    //! The attached database that holds them, which listings hide.
    std::string database;
    std::string schema;

    //! Quack's server commits each of DuckLake's statements by itself. So a commit shows part by part, and a flush
    //! removes the inlined rows at once and for good, though its files appear only if it commits.
    [[nodiscard]] bool HasTransactions() const { return kind != MetadataKind::QUACK; }

    //! A metadata table's name, for SQL that is given to Query.
    [[nodiscard]] std::string Table(std::string_view name) const;

    //! A DuckDB SELECT that has the catalog's own engine run `select`, which must be SQL that every engine knows.
    //! Naming the tables directly would fetch them whole. SQLite gives every column as text.
    [[nodiscard]] std::string Query(std::string_view select) const;
    //! The same for a statement that writes.
    [[nodiscard]] std::string Write(std::string_view statement) const;
    //! For Query: gives a row if the metadata table exists. DuckDB's copy of another engine's catalog lacks the tables
    //! that other processes have made since. Not for the kind DUCKDB, whose catalog is asked directly.
    [[nodiscard]] std::string SearchFor(std::string_view table) const;
    //! The table function that Query calls, for any kind but DUCKDB.
    [[nodiscard]] std::string QueryFunction() const;

    bool operator==(const LakeMetadata &) const = default;
};

} // namespace stoker
