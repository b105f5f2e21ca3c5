#pragma once

#include "catalog/views/view_definition.hpp"

#include <string>
#include <string_view>

namespace stoker {

//! The tokens of some SQL, without its spacing and comments. Hints stay, since a lookup join reads them.
//! The aliases of `databases` become a placeholder where they qualify a name.
std::string NormalizedSql(std::string_view sql, const std::vector<std::string> &databases = {});

//! The same of a view's query, column list and sort keys.
std::string NormalizedQuery(const ViewDefinition &view, const std::vector<std::string> &databases = {});

} // namespace stoker
