#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"

#include <memory>
#include <string>
#include <variant>

namespace stoker {

//! Creates the table of a `PRIMARY KEY ... NOT ENFORCED`. If no table comes of it, its index is put back as it was.
struct CreateIndexedTable {
    LookupIndexDefinition index;
    std::string sql;
    //! Null if the name had no index.
    std::shared_ptr<const LookupIndexDefinition> previous_index;
    //! Whether a table had the name when the statement was analyzed.
    bool is_replacing = false;
    //! Whether the statement succeeds if another has made the table since.
    bool may_exist = false;
};

struct WaitForLookupIndex {
    LookupIndexDefinition index;
};

using LookupStep = std::variant<CreateIndexedTable, WaitForLookupIndex>;

std::string Describe(const LookupStep &step);

} // namespace stoker
