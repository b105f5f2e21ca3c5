#pragma once

#include <duckdb/common/multi_file/multi_file_reader.hpp>

// DuckLake's scan, taken apart by file. SQL cannot read one data file of a table: a filter on `filename` opens them
// all, and no function gives a file's deleted rows. So these stand in for parts of DuckLake's own MultiFileReader.
namespace stoker {

//! What DuckLake has noted on a file of its list, such as `file_size`, or NULL.
duckdb::Value LakeFileOption(const duckdb::OpenFileInfo &file, const std::string &name);

//! Which of DuckLake's own columns a data file stores.
struct HiddenColumns {
    bool has_commits = false;
    bool has_row_ids = false;
};

//! Opens files and maps their columns as DuckLake does, but applies no deletes and needs no place in its list.
//! It sets `hidden` at each file. The arguments must outlive it.
duckdb::unique_ptr<duckdb::MultiFileReader> MakeAllRowsReader(duckdb::MultiFileReader &lake_reader,
                                                              duckdb::MultiFileList &lake_files, HiddenColumns &hidden);

//! The deletes of the file at `place` in DuckLake's list, or null if it has none. The data file is not opened.
duckdb::unique_ptr<duckdb::DeleteFilter> DeletesOfLakeFile(duckdb::ClientContext &context,
                                                           const duckdb::MultiFileBindData &scan,
                                                           duckdb::MultiFileReader &lake_reader,
                                                           duckdb::MultiFileList &lake_files, size_t place);

} // namespace stoker
