#pragma once

#include "executor/lookup/index/region.hpp"

#include <atomic>
#include <cstdint>
#include <string>

namespace stoker {

//! A data file as the keys know it: enough to tell which of two rows is the newer without reading either.
struct FileKeys {
    [[nodiscard]] int64_t RowId(uint32_t row) const {
        return row_ids.Size() == 0 ? first_row_id + row : row_ids.As<int64_t>()[row];
    }

    static inline std::atomic<uint64_t> next_id = 0;

    //! Unique in this process, and greater for a file that was indexed later.
    uint64_t id = next_id++;
    //! The same in each process, for the same rows. Empty for inlined rows, whose keys are never stored.
    std::string name;
    uint32_t row_count = 0;
    int64_t first_row_id = 0;
    //! One for each row, or empty if they count up from the first.
    Region row_ids;
    //! Their name on the shelf.
    std::string row_ids_name;
};

} // namespace stoker
