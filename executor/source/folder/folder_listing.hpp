#pragma once

#include "common/sql_error.hpp"
#include "executor/source/lake_state.hpp"

#include <duckdb/common/open_file_info.hpp>

namespace duckdb {
class ClientContext;
}

namespace stoker {

struct FolderFile {
    duckdb::OpenFileInfo info;
    uint64_t size_bytes = 0;
    TimePoint time;
    //! Differs once the file has been replaced, and at each look if its store cannot show that.
    std::string tag;

    [[nodiscard]] LakeFile AsLakeFile() const;
};

//! Asks the store, unless `file` is from a listing that says it all.
FolderFile DescribeFile(duckdb::ClientContext &context, const duckdb::OpenFileInfo &file);

//! Each poll lists them all, and keeps about a kilobyte for each.
inline constexpr size_t MAX_GLOB_FILES = 100'000;

struct TooManyFiles : SqlError {
    using SqlError::SqlError;
};

//! The files that `read_parquet(glob)` would read now, in its order. Past the limit it stops, and throws TooManyFiles.
std::vector<FolderFile> ListFolder(duckdb::ClientContext &context, const std::string &glob);

} // namespace stoker
