#pragma once

#include "catalog/table_ref.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stoker {

struct DatabaseState {
    bool operator==(const DatabaseState &) const = default;

    std::string alias;
    //! Differs once it has been attached anew or restored. Anything may then have happened to it.
    uint64_t epoch = 0;
    bool read_only = false;
    //! Why it cannot be read just now, or empty.
    std::string error;
};

//! The attached databases, by id.
using DatabaseStates = std::map<std::string, DatabaseState>;

//! A hint that a table may have changed. Its version decides.
struct TableNews {
    //! Without a name it stands for its whole schema, and without a schema too for its database.
    TableRef table;
    //! Its rows have only moved, as by compaction.
    bool is_layout_only = false;
    //! It has just got this name, and so may hide a table of that name further along a search path.
    bool is_newly_named = false;
    bool is_by_refresh = false;
    //! Rows have been added, and no other row has changed.
    bool is_append = false;
};

//! What has happened to the sources since they were last asked.
struct SourceNews {
    DatabaseStates databases;
    std::vector<TableNews> tables;
    //! A macro, a type or a setting has changed, so that any query may have come to mean something else.
    bool redefines = false;
};

} // namespace stoker
