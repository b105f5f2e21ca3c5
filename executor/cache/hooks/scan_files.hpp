#pragma once

#include "executor/cache/hooks/served_file.hpp"
#include "executor/storage/budget.hpp"

namespace stoker {

//! Opens a scan's files before the scan does, so that reading ahead carries on from one into the next, and so that
//! the store is asked about many registered files at once. Thread-safe.
class ScanFiles {
public:
    //! `lake` is zero for any format but DuckLake.
    ScanFiles(AttachedSnapshot lake, bool is_table, duckdb::vector<duckdb::OpenFileInfo> files)
        : files(std::move(files)), lake(lake), is_table(is_table) {}

    //! As ServedFile::Open.
    std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, size_t number);

    const duckdb::vector<duckdb::OpenFileInfo> files;
    const std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();

private:
    struct Early {
        std::shared_ptr<ServedFile> file;
        //! For its connection.
        BudgetShare descriptor;
        bool has_joined = false;
    };

    std::shared_ptr<ServedFile> OpenNow(duckdb::FileOpener &opener, size_t number) const;
    void OpenEarly(duckdb::FileOpener &opener, size_t begin, size_t end, bool in_parallel);
    void ReadAheadFrom(duckdb::FileOpener &opener, size_t number);

    //! Each file has a snapshot of its own.
    const AttachedSnapshot lake;
    const bool is_table;
    const std::shared_ptr<ReadAhead> read_ahead = std::make_shared<ReadAhead>();
    std::mutex mutex;
    std::map<size_t, Early> opened_early;
    size_t asked_files = 0;
    size_t cold_files = 0;
    //! The first file that has been neither opened nor passed over.
    size_t next = 0;
};

} // namespace stoker
