#pragma once

#include <boost/scope/unique_fd.hpp>

#include <filesystem>

namespace stoker {

//! A name for one host's cache in a directory that many share, such as /tmp. It makes no folder, but removes the one
//! that others have made under that name. If the process is killed first, RemoveAbandonedFolders does.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path &parent);
    TemporaryFolder(const TemporaryFolder &) = delete;
    TemporaryFolder &operator=(const TemporaryFolder &) = delete;
    ~TemporaryFolder();

    const std::filesystem::path path;

private:
    //! Holds the lock that says that the name is in use.
    const boost::scope::unique_fd parent_directory;
};

//! Removes this user's temporary folders in `parent` whose process has gone.
void RemoveAbandonedFolders(const std::filesystem::path &parent) noexcept;

} // namespace stoker
