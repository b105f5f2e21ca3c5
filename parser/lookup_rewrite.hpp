#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stoker {

//! The table function that stands for the right side of a lookup join. Stored views hold calls to it, so its
//! arguments are a released format: the table's name, the time as SQL, then the hint's names and values in turn.
inline constexpr const char *LOOKUP_FUNCTION = "stoker_lookup";

//! The statement with each `table [hint] FOR SYSTEM_TIME AS OF time` turned into a call that DuckDB can parse.
//! Nothing if it has none, which is found without allocating. Throws SqlError, placed in `statement`, for a bad one.
std::optional<std::string> RewriteLookupJoins(std::string_view statement);

} // namespace stoker
