#pragma once

#include "catalog/stored_definition.hpp"
#include "common/persistent_map.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace stoker {

//! How far a process has read the store. The version alone cannot say: a store that was restored or replaced counts
//! through the same numbers again, with other definitions. A copy costs a pointer.
struct StorePosition {
    //! The position that these changes lead to. Of two changes to one key, the last counts.
    [[nodiscard]] StorePosition After(uint64_t next_version, const std::vector<StoredDefinition> &changes) const;

    uint64_t version = 0;
    //! The exclusive or of the hashes of all live definitions. It is signed, as a BIGINT is.
    int64_t digest = 0;
    //! Each live definition's hash, by kind and key, so that a change can take it out of the digest.
    PersistentMap<std::string, int64_t> hashes;
};

} // namespace stoker
