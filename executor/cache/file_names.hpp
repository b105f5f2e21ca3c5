#pragma once

#include <string>
#include <string_view>

namespace stoker {

//! What follows the last slash of the path, without a URL's query.
std::string_view BaseName(std::string_view path);

//! Whether the file's name holds a UUID.
bool HasUuidInName(std::string_view path);
//! Whether DuckLake made this name. It never writes to one twice, so the name alone says what the bytes are. A file
//! that was registered with a lake keeps a name of its own, and may be overwritten.
bool IsNamedByDuckLake(std::string_view path);

//! The path without the parts of a URL's query that grant access, which differ from one grant to the next.
std::string WithoutSignature(std::string_view path);

//! A listing and a HEAD request quote the same tag differently.
std::string UnquotedTag(std::string tag);

} // namespace stoker
