#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"
#include "parser/ast/common.hpp"

#include <vector>

namespace stoker {

//! The options of a `WITH` clause, over the defaults.
LookupOptions ReadIndexOptions(const std::vector<ast::Option> &options);
//! The options of a join: its hint's, over its index's. A size can only be lowered.
LookupOptions ReadJoinOptions(const std::vector<ast::Option> &hint, const LookupOptions &index);
//! The inverse of ReadIndexOptions. It leaves out defaults.
std::vector<ast::Option> WriteIndexOptions(const LookupOptions &options);

} // namespace stoker
