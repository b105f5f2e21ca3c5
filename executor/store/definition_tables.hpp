#pragma once

#include "executor/store/store_position.hpp"

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

class Connections;
class StoreSession;

struct StoredChanges {
    //! Where they lead.
    StorePosition position;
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

    //! Nothing if `known` is still the newest. It creates no table, but raises a writable store of an older format,
    //! so that older programs are shut out before this one writes anything that they would misread.
    std::optional<StoredChanges> ReadSince(const StorePosition &known, const std::stop_token &stop);
    //! Commits the next version, and returns it. Nothing, with nothing written, if `known` is no longer the newest.
    std::optional<StorePosition> TryWrite(const StorePosition &known, const std::vector<StoredDefinition> &changes);

private:
    Connections &connections;
    const std::string database;
    const bool is_postgres;
    bool tables_seen = false;
};

} // namespace stoker
