#pragma once

#include "executor/source/remote/table_probe.hpp"

namespace stoker {

//! What the polls of one table have shown. Its times are by this machine's real clock, as a transaction's are.
struct RemoteTable {
    struct Sighting {
        uint64_t token;
        TimePoint time;
    };

    //! As last read. It counts for nothing while there is an error and no token.
    TableHead head;
    //! The last few, oldest first.
    std::vector<Sighting> tokens;
    //! When the poll ended that first saw the head's token, and when the last one began.
    TimePoint token_seen_at;
    TimePoint polled_at;
    //! Why the last poll failed, or empty.
    std::string error;
    //! Whether it will be polled again without being asked.
    bool is_followed = false;
};

//! Gives the table these files, and leaves those that it had as they were. The new ones are of the commit `snapshot`,
//! or of their own times if there is none. Ids come from `last_id`.
void SetFiles(LakeTable &table, std::vector<LakeFile> files, std::optional<SnapshotId> snapshot, FileId &last_id);

//! A polled database has no commits of its own. Its snapshots are numbered by the time at which a change was seen, so
//! that processes agree about their order.
SnapshotId SnapshotAt(TimePoint time);

} // namespace stoker
