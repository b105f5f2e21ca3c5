#pragma once

#include <string>

namespace stoker::shell {

//! Copies the extension, and the library that it needs, to where any DuckDB of this version looks for extensions.
//! `extension_directory` is DuckDB's setting of that name, or empty for its default.
void InstallExtension(const std::string &extension_directory);

} // namespace stoker::shell
