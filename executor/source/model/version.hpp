#pragma once

#include "common/time.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace stoker {

//! What a table held when a transaction read it. It may be stored, and compared in another process or after a restore.
//! Only the table's Source can compare two: see Source::Between.
struct Version {
    bool operator==(const Version &) const = default;

    //! Differs for another table of the same name. Empty in a version that format 1 stored, which has only a snapshot.
    std::string identity;
    //! A hash of its columns' ids, names and types.
    uint64_t columns = 0;

    //! The source's own number for the table.
    int64_t table_id = 0;
    int64_t row_count = 0;
    //! Both rise with each insert. Only the second rises with every update, but compaction can lower it.
    int64_t next_row_id = 0;
    int64_t rows_written = 0;
    //! No row is dated after this snapshot.
    int64_t newest_row = 0;
    //! The snapshot that was read. Its time tells it from another of that number after a restore.
    //! There is no time in the version that a transaction expects to leave, which was read at no snapshot.
    int64_t snapshot = 0;
    std::optional<TimePoint> snapshot_time;

    //! For a table that is polled: a hash of what names this version in its format, or 0 if that is not known.
    uint64_t token = 0;
    //! And a hash of its data files, and their number.
    uint64_t files = 0;
    int64_t file_count = 0;

    //! A hash of where its rows lie, which compaction changes. It is kept only for a query that can tell.
    std::optional<uint64_t> layout;
    //! A hash of all its rows. It costs a scan, so it is taken only where a doubt could not be borne.
    std::optional<uint64_t> content;

    //! For a table without history: the serial numbers of its last write that had been noted, and of the last that was
    //! no append. A write is noted just after its commit, and a reader can begin in between.
    std::optional<uint64_t> last_write;
    std::optional<uint64_t> last_edit;
};

//! The versions of the tables that one transaction read, by their keys.
using ReadSet = std::map<std::string, Version>;

//! What has become of a table's rows between two versions, from the least to the most.
enum class Change {
    NONE,
    //! Nothing shows a change, but the history that would rule one out is gone.
    UNKNOWN,
    MODIFIED,
};

} // namespace stoker
