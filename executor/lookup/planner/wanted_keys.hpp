#pragma once

#include "common/mutex.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace stoker {

//! The hashes of the keys that a scan's rows must have, from its conditions or from the other side of its join.
//! Thread-safe.
class WantedKeys {
public:
    explicit WantedKeys(size_t limit) : limit(limit) {}

    //! False once they are more than the limit.
    bool Add(std::span<const uint64_t> more) {
        const Lock lock(mutex);
        if (hashes) {
            hashes->insert(hashes->end(), more.begin(), more.end());
            if (hashes->size() > 2 * limit) {
                Settle();
            }
        }
        return hashes.has_value();
    }
    //! For when rows without a key are wanted too.
    void GiveUp() {
        const Lock lock(mutex);
        hashes.reset();
    }
    //! Each once. Nothing if the table must be scanned.
    [[nodiscard]] std::optional<std::vector<uint64_t>> Distinct() {
        const Lock lock(mutex);
        if (hashes) {
            Settle();
        }
        return hashes;
    }

    //! Past this many keys, or rows that have them, a scan is cheaper.
    const size_t limit;

private:
    void Settle() STOKER_REQUIRES(mutex) {
        std::ranges::sort(*hashes);
        hashes->erase(std::ranges::unique(*hashes).begin(), hashes->end());
        if (hashes->size() > limit) {
            hashes.reset();
        }
    }

    Mutex mutex;
    std::optional<std::vector<uint64_t>> hashes STOKER_GUARDED_BY(mutex){std::in_place};
};

} // namespace stoker
