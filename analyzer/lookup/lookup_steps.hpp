#pragma once

#include "catalog/table_ref.hpp"

#include <memory>
#include <string>
#include <variant>

namespace stoker {

struct LookupIndexDefinition;

//! Creates the table of a `PRIMARY KEY ... NOT ENFORCED`. If that fails, its index is put back as it was.
struct CreateIndexedTable {
    TableRef table;
    std::string sql;
    //! Null if the name had no index.
    std::shared_ptr<const LookupIndexDefinition> previous_index;
};

struct WaitForLookupIndex {
    TableRef table;
};

using LookupStep = std::variant<CreateIndexedTable, WaitForLookupIndex>;

std::string Describe(const LookupStep &step);

} // namespace stoker
