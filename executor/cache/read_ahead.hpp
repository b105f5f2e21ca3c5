#pragma once

#include "executor/cache/cached_file.hpp"
#include "executor/cache/read_ahead_plan.hpp"
#include "executor/storage/helper_threads.hpp"

namespace stoker {

//! Fetches into the cache, while a scan of Parquet files computes, what the ReadAheadPlan says that it will read.
//! Thread-safe. Files are numbered in the order of the scan. Destroying it waits for the requests under way.
class ReadAhead {
public:
    ReadAhead();

    //! For a file that the scan has opened, and whose footer it will read by itself.
    void Add(size_t number, std::shared_ptr<CachedFile> file);
    //! For a file that it will open later. `footer_bytes` may be an estimate.
    void Expect(size_t number, std::shared_ptr<CachedFile> file, uint64_t footer_bytes);
    //! Call it before the read, so that the two overlap.
    void OnRead(size_t number, ByteRange bytes);
    void Remove(size_t number);

private:
    struct File {
        std::shared_ptr<CachedFile> cached;
        //! The plan has its layout, or never will.
        bool footer_seen = false;
    };

    std::shared_ptr<CachedFile> Find(size_t number);
    void LearnLayout(size_t number);
    void Start(const std::vector<ReadAheadPlan::Guess> &guesses);
    void Fill(size_t number, BlockRange blocks);

    std::mutex mutex;
    std::map<size_t, File> files;
    ReadAheadPlan plan;
    //! After a failure the scan fetches for itself, and reports what it meets.
    std::atomic<bool> has_failed = false;
    //! Last, since its threads use the others.
    BackgroundWork downloads;
};

} // namespace stoker
