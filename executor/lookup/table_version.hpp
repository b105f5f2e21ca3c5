#pragma once

#include "executor/lookup/data_file.hpp"
#include "executor/lookup/index/row_order.hpp"
#include "executor/lookup/table_shape.hpp"
#include "executor/source/lake_state.hpp"

#include <memory>
#include <vector>

namespace stoker {

//! A snapshot id means something only within one attachment of a lake, and until the lake is restored.
struct LakeMoment {
    [[nodiscard]] bool IsComparableTo(const LakeMoment &other) const {
        return attachment == other.attachment && epoch == other.epoch;
    }
    bool operator==(const LakeMoment &) const = default;

    uint64_t attachment = 0;
    uint64_t epoch = 0;
    SnapshotId snapshot = 0;
    //! Tells a restore that the feed has yet to notice. Nothing where there can be none.
    std::optional<TimePoint> committed_at;
};

//! A table's keys at one snapshot. Immutable, though its files' rows come and go.
struct TableVersion {
    [[nodiscard]] uint32_t RowCount(size_t place) const { return keys.Files()[place].keys->row_count; }

    LakeMoment moment;
    std::shared_ptr<const TableShape> shape;
    KeyIndex keys;
    //! In the order of KeyIndex::Files.
    std::vector<std::shared_ptr<DataFile>> files;
    //! Empty unless row ids alone pick the row of a key.
    std::shared_ptr<const RowOrder> order;
    //! Deleted ones too.
    uint64_t row_count = 0;
    //! What the lookup files of all its rows might take. A data file's size stands for its long strings and lists.
    uint64_t expected_rows_bytes = 0;
    //! The path of one data file from each folder.
    std::vector<std::string> sample_paths;
};

} // namespace stoker
