#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace stoker {

//! A file name that stands for any text, and for no other.
std::string FileNameFor(std::string_view text);

//! Whether the directory exists. With `create` it is made, with its parents, for this user alone.
//! Throws std::system_error if it cannot be made, or if it belongs to another user and so could hold anything.
bool FindPrivateDirectory(const std::filesystem::path &path, bool create);

} // namespace stoker
