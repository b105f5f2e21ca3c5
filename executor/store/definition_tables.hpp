#pragma once

#include "catalog/stored_definition.hpp"

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

class Connections;
class StoreSession;

//! Raise it, with a migration, whenever an earlier release could misread what this one stores.
inline constexpr int64_t STORE_FORMAT = 1;

struct StoredChanges {
    uint64_t version = 0;
    //! The definitions are all that there are, not a difference.
    bool is_complete = false;
    std::vector<StoredDefinition> definitions;
};

//! The two tables behind the Store: `store_version` has one row, and `definitions` one for each kind and key.
//! An erased definition keeps its row for a while, with no body, so that other processes can read only what changed.
//! One thread uses it at a time.
class DefinitionTables {
public:
    DefinitionTables(Connections &connections, std::string database, bool is_postgres);

    //! Nothing if `version` is still the newest. Creates no table.
    std::optional<StoredChanges> ReadSince(uint64_t version, const std::stop_token &stop);
    //! Commits `version + 1`. False, with nothing written, if `version` is no longer the newest.
    bool TryWrite(uint64_t version, const std::vector<StoredDefinition> &changes, const std::stop_token &stop);

private:
    uint64_t ReadVersion(StoreSession &session) const;

    Connections &connections;
    const std::string database;
    const bool is_postgres;
    bool tables_seen = false;
};

} // namespace stoker
