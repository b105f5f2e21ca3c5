#include "executor/storage/temporary_folder.hpp"

#include "executor/storage/copy_id.hpp"
#include "executor/storage/disk_file.hpp"
#include "executor/storage/private_directory.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <fcntl.h>

#include <algorithm>

namespace stoker {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view PREFIX = "stoker-";
constexpr size_t UUID_LENGTH = 36;

boost::scope::unique_fd OpenDirectory(const fs::path &path) {
    return boost::scope::unique_fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

//! A name is in use while one byte of its parent directory is locked. That needs no file, so it holds before the folder
//! is made and after it is wiped. Unlike a process id, it means the same in every container.
struct flock LockOf(const fs::path &folder, short kind) {
    const auto byte = static_cast<off_t>(CopyId::Of(folder.filename().native()).low >> 2);
    return {.l_type = kind, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool IsInUse(const boost::scope::unique_fd &parent, const fs::path &folder) {
    auto lock = LockOf(folder, F_WRLCK);
    return fcntl(parent.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

bool IsTemporaryFolder(const fs::directory_entry &entry) {
    const auto name = entry.path().filename().native();
    return name.starts_with(PREFIX) && name.size() == PREFIX.size() + UUID_LENGTH &&
           name.find_first_not_of("0123456789abcdef-", PREFIX.size()) == std::string::npos && !entry.is_symlink() &&
           FindPrivateDirectory(entry.path(), false) &&
           std::ranges::all_of(fs::directory_iterator(entry.path()), [](const fs::directory_entry &part) {
               return part.path().filename() == "groups" || part.path().filename() == "lookup";
           });
}

} // namespace

TemporaryFolder::TemporaryFolder(const fs::path &parent)
    : path(parent / (std::string(PREFIX) + to_string(boost::uuids::random_generator()()))),
      parent_directory(OpenDirectory(parent)) {
    // Where this fails, so does the test for the lock, and nobody takes the folder for abandoned.
    auto lock = LockOf(path, F_RDLCK);
    fcntl(parent_directory.get(), F_OFD_SETLK, &lock);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

void RemoveAbandonedFolders(const fs::path &parent) noexcept {
    const auto directory = OpenDirectory(parent);
    TryOnDisk([&] {
        for (const auto &entry : fs::directory_iterator(parent)) {
            TryOnDisk([&] {
                if (IsTemporaryFolder(entry) && !IsInUse(directory, entry.path())) {
                    fs::remove_all(entry.path());
                }
            });
        }
    });
}

} // namespace stoker
