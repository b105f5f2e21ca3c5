#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace stoker {

//! One index, as this process holds it. The counters start at zero with the process.
struct LookupIndexStatus {
    //! Its table has the lake's present alias, if it is attached.
    LookupIndexDefinition definition;
    //! The newest snapshot that is ready. Nothing before the first build.
    std::optional<int64_t> snapshot;
    //! How long a newer snapshot of the table has been known.
    Duration lag{0};
    //! The rows that a table's indexes share count under the first of them.
    uint64_t disk_bytes = 0;
    uint64_t memory_bytes = 0;
    uint64_t data_files = 0;
    //! The data files whose rows are in a lookup file.
    uint64_t cached_files = 0;
    uint64_t probes = 0;
    uint64_t hits = 0;
    //! Lookup files that were built while a query waited, and in the pool.
    uint64_t blocking_builds = 0;
    uint64_t background_builds = 0;
    //! Why the last refresh failed, or what the index is waiting for. Else empty.
    std::string error;
    //! Plain queries that were planned on the index, and scanned the table after all.
    uint64_t fallback_scans = 0;
};

} // namespace stoker
