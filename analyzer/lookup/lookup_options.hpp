#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"
#include "parser/ast/common.hpp"

#include <vector>

namespace stoker {

//! A `WITH` clause, whose names are still to be resolved.
struct IndexOptions {
    LookupOptions options;
    std::optional<ast::Name> sequence_field;
    std::optional<ast::Name> compute_group;
};

//! The options of a `WITH` clause, over the defaults. A named index takes none that only FOR SYSTEM_TIME heeds.
IndexOptions ReadIndexOptions(const std::vector<ast::Option> &typed, bool is_named);
//! The options of a join: its hint's, over its index's. A size can only be lowered.
LookupOptions ReadJoinOptions(const std::vector<ast::Option> &hint, const LookupOptions &index);
//! The inverse of ReadIndexOptions. It leaves out defaults.
std::vector<ast::Option> WriteIndexOptions(const LookupIndexDefinition &index);

} // namespace stoker
