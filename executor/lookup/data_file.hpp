#pragma once

#include "common/mutex.hpp"
#include "executor/lookup/row_file.hpp"
#include "executor/source/table_reader.hpp"

#include <atomic>

namespace stoker {

struct TableShape;

//! A data file, or a table of inlined rows. All versions of all its table's indexes share a data file. Thread-safe.
class DataFile {
public:
    DataFile(ListedFile listed, std::string name)
        : listed(std::move(listed)), identity(this->listed.Identity()), name(std::move(name)),
          size_bytes(this->listed.SizeBytes()) {}

    //! Null unless they are open. Inlined rows always are. Holding them keeps them from being evicted.
    [[nodiscard]] std::shared_ptr<const RowFile> Rows() const {
        const Lock lock(mutex);
        return rows;
    }
    std::shared_ptr<const RowFile> ExchangeRows(std::shared_ptr<const RowFile> next) {
        const Lock lock(mutex);
        return std::exchange(rows, std::move(next));
    }
    //! Unless others have taken their place.
    void Forget(const std::shared_ptr<const RowFile> &damaged) {
        const Lock lock(mutex);
        if (rows == damaged) {
            rows = nullptr;
        }
    }

    const ListedFile listed;
    const std::string identity;
    //! From StoredName. Empty for inlined rows.
    const std::string name;
    const uint64_t size_bytes;

    //! These are ticks of RowCache::Now.
    std::atomic<uint64_t> last_used{0};
    std::atomic<uint64_t> last_checked{0};
    //! Once a plain query has asked for its rows, those last used before this tick may make room. Else zero.
    std::atomic<uint64_t> wanted_over{0};
    //! The plain queries that have missed its rows since they were last open.
    std::atomic<uint64_t> misses{0};
    std::timed_mutex building;

private:
    mutable Mutex mutex;
    std::shared_ptr<const RowFile> rows STOKER_GUARDED_BY(mutex);
};

//! A name that stands for the file's rows in that shape, in every process and whatever becomes of the lake.
//! For a file that could be overwritten under its path, it asks the store.
std::string StoredName(duckdb::ClientContext &context, const ListedFile &file, const TableShape &shape);

} // namespace stoker
