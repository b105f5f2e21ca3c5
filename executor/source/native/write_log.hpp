#pragma once

#include "common/mutex.hpp"
#include "common/persistent_map.hpp"
#include "executor/source/model/source_news.hpp"
#include "executor/source/model/timeline.hpp"

#include <memory>
#include <tuple>

namespace stoker {

//! Remembers when each table of the databases that are no lakes was last written by this process. Thread-safe.
//! Only this process can change a DuckDB file while it is open, and DuckDB keeps no such record.
class WriteLog {
public:
    struct Write {
        bool operator==(const Write &other) const { return serial == other.serial; }

        TableNews news;
        //! On the attachment's own clock, no earlier than the write's commit.
        uint64_t commit = 0;
        uint64_t serial = 0;
        //! The same two, of the last write that was not an append.
        uint64_t edit_commit = 0;
        uint64_t edit_serial = 0;
        //! When this write and those before it were noted, by their `commit`.
        Timeline times;
        //! Of the last write that gave the table its name. A later one may replace it before anyone has looked.
        uint64_t naming_serial = 0;
    };
    //! The attachment's number, then the folded schema and name. The last two may be empty, as in TableNews.
    using Key = std::tuple<uint64_t, std::string, std::string>;

    struct State {
        PersistentMap<Key, Write> writes;
        //! Counts the changes to macros, types and settings.
        uint64_t redefinitions = 0;
    };

    //! Gives the last commit before this one that may have written the table.
    uint64_t Note(uint64_t attachment, uint64_t commit, TimePoint time, TableNews news);
    void NoteRedefinition();

    //! DuckDB tells us of a commit only after others can see it. So a session announces its writes before a statement
    //! that may commit them, and keeps the pointer until they are noted or undone. Only the tables' aliases are used.
    void Announce(const std::shared_ptr<const std::vector<TableNews>> &writes);
    //! Whether such a statement is running.
    [[nodiscard]] bool IsBeingWritten(const TableRef &table, bool ignores_appends) const;

    //! The greatest of each number, among the writes that may have been to the table.
    [[nodiscard]] Write Latest(uint64_t attachment, const TableRef &table) const;
    [[nodiscard]] std::optional<TimePoint> FirstWriteAfter(uint64_t attachment, const TableRef &table,
                                                           int64_t commit) const;
    [[nodiscard]] State Current() const;

private:
    [[nodiscard]] Write LatestLocked(uint64_t attachment, const TableRef &table) const STOKER_REQUIRES(mutex);
    void Condense() STOKER_REQUIRES(mutex);

    mutable Mutex mutex;
    State state STOKER_GUARDED_BY(mutex);
    std::vector<std::weak_ptr<const std::vector<TableNews>>> announced STOKER_GUARDED_BY(mutex);
    uint64_t last_serial STOKER_GUARDED_BY(mutex) = 0;
};

} // namespace stoker
