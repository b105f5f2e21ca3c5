#pragma once

#include "catalog/views/view_definition.hpp"

#include <functional>
#include <optional>
#include <string>

namespace stoker {

//! Gives a database's alias from its id, or nothing if it is not attached.
using AliasFinder = std::function<std::optional<std::string>(const std::string &database_id)>;

//! The same view with each attached database under the alias that it has now, in the query's text too.
ViewDefinition UnderPresentAliases(ViewDefinition view, const AliasFinder &alias_of);

} // namespace stoker
