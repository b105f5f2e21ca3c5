#pragma once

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

//! The files that `read_parquet(glob)` would read now, in its order.
std::vector<FolderFile> ListFolder(duckdb::ClientContext &context, const std::string &glob);

} // namespace stoker
