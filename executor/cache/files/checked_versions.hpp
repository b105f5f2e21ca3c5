#pragma once

#include "common/mutex.hpp"
#include "executor/host/compat/lake_open.hpp"

#include <map>
#include <unordered_map>

namespace stoker {

//! A point in the history of one attached lake.
struct AttachedSnapshot {
    //! DuckDB's number for the attachment.
    uint64_t attachment = 0;
    int64_t snapshot_id = 0;
    //! See LakeMarkOf.
    uint64_t lake_mark = 0;
};

//! What the store has said, in this process, of files that were registered with a lake. An answer holds for a
//! registration that is older than it. A later one may be of a new file under the old name. Thread-safe.
class CheckedVersions {
public:
    [[nodiscard]] std::optional<StoreVersion> Find(const std::string &path, const std::string &endpoint,
                                                   AttachedSnapshot registered) const;
    //! The store was asked after `moment`. With none, the answer only displaces one that differs.
    void Record(const std::string &path, const std::string &endpoint, const StoreVersion &version,
                std::optional<AttachedSnapshot> moment);
    void Forget(const std::string &path);

private:
    struct Answer {
        std::string endpoint;
        StoreVersion version;
        //! By attachment, the latest snapshot that is known to be older.
        std::map<uint64_t, int64_t> after_snapshot;
    };

    mutable Mutex mutex;
    std::unordered_map<std::string, Answer> answers STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
