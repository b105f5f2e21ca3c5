#pragma once

#include "executor/host/connections.hpp"

#include <vector>

// The files that a lake keeps in its store: for any snapshot, or until its next cleanup. DuckLake lists files only for
// one table at one snapshot, so this reads its metadata. The tests of deleted files fail if that changes.
namespace stoker {

struct KeptFileCount {
    //! How many of the files that the lake has numbered it no longer keeps.
    int64_t gone = 0;
    //! How many that it keeps are outside its directory, or have a name that it did not make.
    int64_t registered = 0;

    bool operator==(const KeptFileCount &) const = default;
};

//! These throw if the lake cannot be read.
KeptFileCount CountKeptFiles(BackgroundConnection &connection, const std::string &alias);
//! As the metadata has them, so most are relative to their table's directory.
std::vector<std::string> KeptFilePaths(BackgroundConnection &connection, const std::string &alias);

} // namespace stoker
