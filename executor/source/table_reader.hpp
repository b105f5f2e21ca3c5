#pragma once

#include "executor/host/compat/lake_files.hpp"
#include "executor/source/table_scan.hpp"

#include <duckdb/common/multi_file/multi_file_reader.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

//! A data file, or a table of inlined rows, as DuckLake's scan lists it. It may hold an encryption key.
struct ListedFile {
    [[nodiscard]] bool IsInlined() const;
    [[nodiscard]] uint64_t SizeBytes() const;
    //! Equal only for files with the same rows and row ids.
    [[nodiscard]] std::string Identity() const;

    duckdb::OpenFileInfo info;
};

//! Reads a lake table one file at a time, in the caller's transaction. One thread uses it at a time.
//!
//! It drives DuckLake's own scan, so field ids, defaults, name mappings, encryption, inlined rows and each kind of
//! delete mean what they mean to a query. SQL cannot do this: a filter on `filename` opens every file.
class TableReader {
public:
    using Columns = duckdb::vector<duckdb::column_t>;
    using Consume = std::function<void(duckdb::DataChunk &)>;
    //! Both ends are included.
    using RowRange = std::pair<uint32_t, uint32_t>;

    //! DuckLake's virtual column `snapshot_id`: the commit that wrote each row.
    static constexpr duckdb::column_t COMMIT_COLUMN = 10000000000000000000ULL;

    //! With a snapshot, it gives that snapshot's files, deletes and inlined rows, under the table's present columns.
    TableReader(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, std::optional<int64_t> snapshot = {});

    duckdb::MultiFileBindData &BindData();
    [[nodiscard]] StoredColumns TableColumns() const { return ColumnsOfScan(*bind_data); }
    //! The table's files at the transaction's snapshot.
    std::vector<ListedFile> ListFiles();
    //! Gives the position of each deleted row of the file at `place` in that list, in order.
    void VisitDeleted(size_t place, uint32_t row_count, const std::function<void(uint32_t)> &visit);

    //! Gives every row in order, deleted ones too. The file may have left the table since it was listed, as long as
    //! the table's columns are the same. With a range, a last column has each row's position.
    void Scan(const ListedFile &file, Columns columns, const Consume &consume, std::optional<RowRange> range = {});

    //! Whether the file of the running or last Scan dates its rows but keeps no ids for them, as a merge leaves it.
    [[nodiscard]] bool IsRenumbered() const { return hidden.has_commits && !hidden.has_row_ids; }
    //! Whether that file carries ids over from other files, as after an update or a rewrite.
    [[nodiscard]] bool CarriesRowIds() const { return hidden.has_row_ids; }

    duckdb::TableCatalogEntry &table;
    //! Throws once the query is interrupted.
    const std::function<void()> check_stop;

private:
    duckdb::ClientContext &context;
    duckdb::unique_ptr<duckdb::FunctionData> bind_data;
    duckdb::TableFunction function;
    duckdb::shared_ptr<duckdb::MultiFileList> lake_files;
    duckdb::unique_ptr<duckdb::MultiFileReader> lake_reader;
    HiddenColumns hidden;
};

} // namespace stoker
