#include "executor/host/compat/sqlite_locks.hpp"

#include "common/mutex.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>

namespace stoker {

namespace {

struct Bytes {
    off_t start;
    off_t length;
};

constexpr Bytes PENDING{0x40000000, 1};
constexpr Bytes RESERVED{PENDING.start + 1, 1};
constexpr Bytes SHARED{PENDING.start + 2, 510};

struct flock LockOf(Bytes bytes, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.length};
}

bool IsHeldByOther(int file, Bytes bytes) {
    auto lock = LockOf(bytes, F_WRLCK);
    return fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

//! Closing any descriptor of a file drops all of the process's locks on it, SQLite's too. So each stays open for as
//! long as its file exists.
class OpenFiles {
public:
    int Of(const std::string &path) {
        struct stat status{};
        if (stat(path.c_str(), &status) != 0) {
            return -1;
        }
        const Lock lock(mutex);
        const std::pair identity(status.st_dev, status.st_ino);
        if (const auto found = files.find(identity); found != files.end()) {
            return found->second;
        }
        std::erase_if(files, [](const auto &entry) {
            struct stat known{};
            return fstat(entry.second, &known) == 0 && known.st_nlink == 0 && close(entry.second) == 0;
        });
        int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
        file = file >= 0 ? file : open(path.c_str(), O_RDONLY | O_CLOEXEC);
        return file >= 0 ? files[identity] = file : file;
    }

private:
    Mutex mutex;
    std::map<std::pair<dev_t, ino_t>, int> files STOKER_GUARDED_BY(mutex);
};

//! Never destroyed, since a host may close its database after static destructors have run.
OpenFiles &AllFiles() {
    static auto *files = new OpenFiles();
    return *files;
}

} // namespace

SqliteLocks::SqliteLocks(const std::string &path) : file(AllFiles().Of(path)) {}

bool SqliteLocks::HasOtherReader() const {
    return IsHeldByOther(file, SHARED);
}

bool SqliteLocks::HasOtherWriter() const {
    return IsHeldByOther(file, RESERVED);
}

bool SqliteLocks::HoldOffReaders() const {
    auto lock = LockOf(PENDING, F_WRLCK);
    return fcntl(file, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void SqliteLocks::AdmitReaders() const {
    auto lock = LockOf(PENDING, F_UNLCK);
    fcntl(file, F_SETLK, &lock);
}

} // namespace stoker
