#pragma once

#include "executor/lookup/planner/wanted_keys.hpp"
#include "executor/lookup/row_locator.hpp"

namespace stoker {

//! Every live row whose key has one of some hashes, in the order of a scan. They have been verified, and stay readable
//! while this lives.
struct KeyedRows {
    std::vector<RowPointer> rows;
    //! One for each row, if the index keeps them.
    std::vector<int64_t> row_ids;
    std::vector<std::shared_ptr<const RowFile>> pins;
};

struct KeyedRowSearch {
    //! Nothing if the table must be scanned.
    std::optional<KeyedRows> found;
    //! Whether it has marked files for the index's next refresh to build.
    bool wants_files = false;
};

//! It reads no data file and waits for no build, so it costs next to nothing when it fails.
KeyedRowSearch FindKeyedRows(const ProbeSource &source, WantedKeys &keys);

} // namespace stoker
