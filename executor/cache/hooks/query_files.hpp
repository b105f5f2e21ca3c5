#pragma once

#include "executor/cache/hooks/served_file.hpp"

#include <duckdb/main/client_context_state.hpp>

#include <unordered_map>

namespace duckdb {
class MultiFileList;
} // namespace duckdb

namespace stoker {

//! The files that a session's running query has open through the cache, and those that its scans will open next.
//! Thread-safe.
class QueryFiles final : public duckdb::ClientContextState {
public:
    static QueryFiles &Of(duckdb::ClientContext &context);

    //! A scan is about to read these, in this order.
    void ExpectScan(duckdb::ClientContext &context, const duckdb::MultiFileList &files);
    //! Null for a file that the session does not cache.
    std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file);

    void QueryBegin(duckdb::ClientContext &) override { QueryEnd(); }
    void QueryEnd() override;

private:
    class Scan;

    struct Entry {
        std::weak_ptr<ServedFile> open;
        //! Null unless a scan has announced the file.
        std::shared_ptr<Scan> scan;
        size_t number = 0;
    };

    std::mutex mutex;
    std::unordered_map<std::string, Entry> entries;
};

} // namespace stoker
