#pragma once

#include <filesystem>
#include <string>

namespace stoker::golden {

//! Runs a script as sql-tests/README.md describes, and returns what its .out should hold. Throws for a bad directive.
//! It changes the working directory while it runs, and ends the process if a statement hangs.
std::string Transcribe(const std::filesystem::path &script);

} // namespace stoker::golden
