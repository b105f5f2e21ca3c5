#pragma once

#include <duckdb/common/file_opener.hpp>

#include <string>

namespace stoker {

//! What the session's secrets and settings add to `path` to say which store is meant. It is text to compare, holds no
//! credential, and is empty if the path says it all. It makes no request.
std::string EndpointOf(duckdb::FileOpener &opener, const std::string &path);

} // namespace stoker
