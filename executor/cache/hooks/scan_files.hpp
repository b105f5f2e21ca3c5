#pragma once

#include "executor/cache/hooks/served_file.hpp"
#include "executor/storage/budget.hpp"

namespace stoker {

//! Opens a lake scan's files before the scan does, so that reading ahead carries on from one into the next, and so that
//! the store is asked about many registered files at once. Thread-safe.
class ScanFiles {
public:
    //! They are all a lake's, and of a known size.
    ScanFiles(AttachedSnapshot lake, duckdb::vector<duckdb::OpenFileInfo> files)
        : files(std::move(files)), lake(lake) {}

    //! As ServedFile::Open.
    std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, size_t number);

    const duckdb::vector<duckdb::OpenFileInfo> files;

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
    const std::shared_ptr<ReadAhead> read_ahead = std::make_shared<ReadAhead>();
    std::mutex mutex;
    std::map<size_t, Early> opened_early;
    size_t asked_files = 0;
    size_t cold_files = 0;
    //! The first file that has been neither opened nor passed over.
    size_t next = 0;
};

} // namespace stoker
