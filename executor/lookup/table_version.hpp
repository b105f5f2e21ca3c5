#pragma once

#include "executor/lookup/index/key_index.hpp"
#include "executor/lookup/row_file.hpp"
#include "executor/lookup/table_shape.hpp"
#include "executor/source/lake_state.hpp"
#include "executor/source/table_reader.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace stoker {

//! A data file, or a table of inlined rows, that is shared by all the versions that hold it. Thread-safe.
class DataFile {
public:
    explicit DataFile(ListedFile listed)
        : listed(std::move(listed)), identity(this->listed.Identity()), size_bytes(this->listed.SizeBytes()) {}

    //! Null unless they are cached. Inlined rows always are. Holding them keeps them from being evicted.
    [[nodiscard]] std::shared_ptr<const RowFile> Rows() const {
        const std::scoped_lock lock(mutex);
        return rows;
    }
    std::shared_ptr<const RowFile> ExchangeRows(std::shared_ptr<const RowFile> next) {
        const std::scoped_lock lock(mutex);
        return std::exchange(rows, std::move(next));
    }

    const ListedFile listed;
    const std::string identity;
    const uint64_t size_bytes;
    //! Complete before the file enters a version.
    const std::shared_ptr<FileKeys> keys = std::make_shared<FileKeys>();
    //! A tick of RowCache::Now.
    std::atomic<uint64_t> last_used{0};
    std::timed_mutex building;

private:
    mutable std::mutex mutex;
    std::shared_ptr<const RowFile> rows;
};

//! A snapshot id means something only within one attachment of a lake, and until the lake is restored.
struct LakeMoment {
    [[nodiscard]] bool IsComparableTo(const LakeMoment &other) const {
        return attachment == other.attachment && epoch == other.epoch;
    }
    bool operator==(const LakeMoment &) const = default;

    uint64_t attachment = 0;
    uint64_t epoch = 0;
    SnapshotId snapshot = 0;
};

//! A table's keys at one snapshot. Immutable, though its files' rows come and go.
struct TableVersion {
    LakeMoment moment;
    std::shared_ptr<const TableShape> shape;
    KeyIndex keys;
    //! In the order of KeyIndex::Files.
    std::vector<std::shared_ptr<DataFile>> files;
};

//! Reads the version that the reader's transaction sees, at the cost of what differs from `base`, which may be null.
//! `feed` is the table in a lake state no older than `moment`, or null if there is none. Throws NoRoom.
std::shared_ptr<const TableVersion> BuildVersion(TableReader &reader, const LakeMoment &moment,
                                                 std::shared_ptr<const TableShape> shape, const TableVersion *base,
                                                 const LakeTable *feed, const Space &space);

} // namespace stoker
