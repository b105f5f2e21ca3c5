#pragma once

#include "common/mutex.hpp"
#include "executor/cache/hooks/served_file.hpp"
#include "executor/host/compat/lake_scan_start.hpp"

#include <duckdb/main/client_context_state.hpp>

#include <unordered_map>

namespace stoker {

class ScanFiles;

//! The files that a session's running query has open through the cache, and those that its scans will open next.
//! Thread-safe.
class QueryFiles final : public duckdb::ClientContextState {
public:
    static QueryFiles &Of(duckdb::ClientContext &context);

    static void ExpectScan(duckdb::ClientContext &context, const StartedScan &scan);
    //! Adds the session's group, and the scan's hits and misses so far.
    static void DescribeScan(duckdb::ClientContext &context, const duckdb::MultiFileList &files, ScanNotes &notes);
    //! Null for a file that the session does not cache.
    std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, bool is_direct);

    void QueryBegin(duckdb::ClientContext &) override { QueryEnd(); }
    void QueryEnd() override;

private:
    struct Entry {
        std::weak_ptr<ServedFile> open;
        std::optional<LakeOpen> opened_as;
        //! Null unless a scan has announced the file.
        std::shared_ptr<ScanFiles> scan;
        size_t number = 0;
    };

    void Expect(const std::shared_ptr<ScanFiles> &scan);
    //! Iceberg reads its manifests one after another, before its scan starts. Call it when the first is found cold.
    void ExpectManifests(duckdb::ClientContext &context, const duckdb::OpenFileInfo &manifest);

    Mutex mutex;
    //! The Iceberg manifest list that was opened last, until its manifests are expected.
    std::string manifest_list STOKER_GUARDED_BY(mutex);
    std::unordered_map<std::string, Entry> entries STOKER_GUARDED_BY(mutex);
    std::unordered_map<const duckdb::MultiFileList *, std::shared_ptr<Traffic>>
        traffic_of_scans STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
