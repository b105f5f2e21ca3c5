#pragma once

#include <array>
#include <string>

namespace stoker {

class BackgroundConnection;

//! The names that OwnSchema can give.
inline constexpr std::array OWN_SCHEMAS = {"stoker", "stoker_internal"};

//! The schema for Stoker's own tables in a DuckDB database, which need not exist yet. It is `stoker`, except in a
//! database of that name, where it would make the user's `stoker.t` and `USE stoker` ambiguous. A schema that already
//! exists is kept, so renaming the file loses nothing.
std::string OwnSchema(BackgroundConnection &connection, const std::string &database);

} // namespace stoker
