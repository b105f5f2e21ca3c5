#include "executor/store/store_position.hpp"

#include <xxhash.h>

namespace stoker {

StorePosition StorePosition::After(uint64_t next_version, const std::vector<StoredDefinition> &changes) const {
    auto next = *this;
    next.version = next_version;
    for (const auto &change : changes) {
        const auto name = change.kind + '\0' + change.key;
        if (const auto *old_hash = next.hashes.Find(name)) {
            next.digest ^= *old_hash;
        }
        if (!change.body) {
            next.hashes.Erase(name);
            continue;
        }
        const auto text = name + '\0' + *change.body;
        const auto hash = static_cast<int64_t>(XXH3_64bits(text.data(), text.size()));
        next.digest ^= hash;
        next.hashes.Set(name, hash);
    }
    return next;
}

} // namespace stoker
