#pragma once

#include "analyzer/environment.hpp"
#include "catalog/table_ref.hpp"
#include "executor/source/model/timeline.hpp"
#include "executor/source/model/version.hpp"

#include <memory>
#include <vector>

namespace duckdb {
class ClientContext;
class TableCatalogEntry;
} // namespace duckdb

namespace stoker {

class TableDelta;

//! Knows the versions of one format's tables. Thread-safe.
//! Each call that takes a context works in its open transaction. Tables are named under their present aliases.
class Source {
public:
    virtual ~Source() = default;

    //! The versions that the transaction reads, by TableRef::Key. The tables are of one database. A name that is
    //! missing, or is a plain view, is left out.
    virtual ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) = 0;
    //! `to` is this transaction's. With `is_stored_beside`, `from` was kept in the table's own database, so that a
    //! restore would have put back both.
    virtual Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                           const Version &to, bool is_stored_beside) = 0;
    //! From memory, outside any transaction. Have the feed catch up first.
    [[nodiscard]] virtual FirstChange FirstChangeAfter(const TableRef &table, const Version &version) const = 0;
    //! Whether a reader that cannot bear doubt should add Version::content. Between uses it where both have it.
    [[nodiscard]] virtual bool NeedsContent(const Version &version) const = 0;
    //! Why the rows that came and went between the two cannot be read. Empty if they can.
    virtual std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                        const Version &to) = 0;
    //! Where there is no obstacle. It throws if the history is lost. Null for a DuckDB table, whose new rows a plan
    //! finds by their ids.
    virtual std::unique_ptr<TableDelta> OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                  const Version &from, const Version &to);
    //! What follows FROM to read the table as it was before the first change after `from` that its history shows.
    virtual std::optional<std::string> EarlierRowsSql(duckdb::ClientContext &, const TableRef &, const Version &) {
        return std::nullopt;
    }
};

//! The statements that give a new table what the user had given the one that it replaces.
struct TableFittings {
    std::vector<std::string> before_rows;
    std::vector<std::string> after_rows;
    std::vector<std::string> after_commit;
};

//! A format in which Stoker can keep a view.
class WritableSource : public Source {
public:
    //! The version that the table will have once a transaction that saw `before` has replaced its rows, if that can be
    //! known before the commit.
    [[nodiscard]] virtual std::optional<Version> Predict(const Version &before, int64_t row_count) const = 0;
    //! Call it once a background transaction has changed the table. It gives the version that this left, if that
    //! can be known without a transaction. `before` is the one that it saw, unless the table is new.
    virtual std::optional<Version> NoteWrite(const TableRef &table, const std::optional<Version> &before) = 0;

    [[nodiscard]] virtual bool IsCostlyToEmpty(const Version &version) const = 0;
    //! Whether a file of the table is known to be gone. Unless `is_thorough`, it looks at a few of many.
    virtual bool HasLostFiles(duckdb::ClientContext &context, const TableRef &table, bool is_thorough) = 0;
    //! Indexes, partitioning and the like, less those that need a column which is to go.
    virtual TableFittings FittingsOf(duckdb::ClientContext &context, const TableRef &table,
                                     const std::vector<std::string> &dropped_columns) = 0;
};

} // namespace stoker
