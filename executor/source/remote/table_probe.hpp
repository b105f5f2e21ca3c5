#pragma once

#include "catalog/table_ref.hpp"
#include "executor/source/lake_state.hpp"

#include <map>

namespace stoker {

class BackgroundConnection;

//! What one poll sees of a table.
struct TableHead {
    enum class Operation { APPEND, COMPACTION, OTHER };

    struct Commit {
        int64_t parent = 0;
        Operation operation = Operation::OTHER;
    };

    bool exists = true;
    //! As in Version::token.
    uint64_t token = 0;
    //! Differs if the columns may have changed though the token has not.
    uint64_t definition = 0;
    //! Until then, by this machine's clock, a scan reads an earlier version.
    TimePoint visible_at;
    //! By id, for a format that has them.
    std::map<int64_t, Commit> commits;
};

//! Polls one table of one format. One thread uses it at a time, in a transaction that is rolled back. Both calls throw
//! if the table cannot be read.
class TableProbe {
public:
    virtual ~TableProbe() = default;

    //! As cheaply as the format allows.
    virtual TableHead Poll(BackgroundConnection &connection, const TableRef &table) = 0;
    //! The files that a query of the last poll's version reads, without their ids. It asks only about new ones.
    virtual std::vector<LakeFile> ListFiles(BackgroundConnection &connection, const TableRef &table) = 0;
};

} // namespace stoker
