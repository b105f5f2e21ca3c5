#pragma once

#include "executor/lookup/index/key_index.hpp"

#include <deque>
#include <map>

namespace stoker {

//! Ranges of row ids, none of which overlap. Each maps its first id to the one after its last.
struct IdRanges {
    //! Ranges that only touch stay apart.
    void Add(int64_t begin, int64_t end);
    //! The end of the range that holds the id.
    [[nodiscard]] std::optional<int64_t> EndOf(int64_t id) const;
    [[nodiscard]] bool Covers(int64_t begin, int64_t end) const;

    std::map<int64_t, int64_t> ends;
};

//! A data file that compaction made without storing its rows' ids, so that they now count up from its first.
class RenumberedFile {
public:
    //! Hears the commit that wrote each row, in the file's order.
    void Append(int64_t row_id, int64_t commit);

private:
    friend struct RowOrder;

    //! From the first row of one commit to its last.
    struct Stretch {
        int64_t begin;
        int64_t end;
    };

    std::map<int64_t, Stretch> stretches;
    Stretch whole{};
    Stretch *current = nullptr;
    int64_t current_commit = 0;
    bool is_shuffled = false;
};

//! An update or a delete leaves an id unused, so a table with no such id has had neither.
bool HasUnusedIds(const std::vector<LiveFile> &files);

//! Where a greater row id no longer means a newer row.
//!
//! A merge of files numbers the rows by their position. That changes nothing for rows that were only inserted. But an
//! updated row, which had kept its old id, gets a new one, and the rows of a sorted table change places. Later
//! compaction keeps the new ids and erases the signs of this, so each version of an index inherits the doubts.
struct RowOrder {
    //! Whether the commit may have updated rows of the table. Nothing if it is no longer known.
    using MayHaveUpdated = std::function<std::optional<bool>(int64_t commit)>;

    [[nodiscard]] bool HasDoubts() const { return !moved.ends.empty() || !shuffled.ends.empty(); }
    //! Whether the row with the greater id is sure to have had the greater one all along.
    [[nodiscard]] bool IsSure(int64_t greater, int64_t lesser) const;

    void Inherit(const RowOrder &earlier);
    //! For a file whose ids may come from a merge that was never seen. Call it before Advance.
    void DoubtLineage(const FileKeys &file, bool is_sorted);
    //! Moves on to the table that has these live files, of which `renumbered` are new. True if it has new doubts.
    //! In a table that `is_sorted`, the rows of one commit may have changed places without a sign.
    bool Advance(const std::vector<LiveFile> &files, const std::deque<RenumberedFile> &renumbered,
                 const MayHaveUpdated &may_have_updated, bool is_sorted);

    //! Row ids mean nothing in another table of the same name.
    int64_t table_id = -1;
    //! The snapshot at which the last doubt arose.
    int64_t doubted_at = 0;
    //! Every merge up to this snapshot has been accounted for.
    int64_t examined_at = 0;
    //! Ids that rows were seen to have. An updated row never moves to one of these.
    IdRanges seen;
    //! These rows may once have had any lesser id.
    IdRanges moved;
    //! These rows may have had any id of their range.
    IdRanges shuffled;
};

} // namespace stoker
