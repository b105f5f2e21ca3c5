#include "executor/storage/disk_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace stoker {
namespace {

constexpr int OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW;

[[noreturn]] void Fail(const char *what) {
    throw std::system_error(errno, std::generic_category(), what);
}

} // namespace

std::optional<DiskFile> DiskFile::Open(const std::filesystem::path &path) {
    int descriptor = open(path.c_str(), O_RDWR | OPEN_FLAGS);
    if (descriptor < 0 && (errno == EROFS || errno == EACCES)) {
        descriptor = open(path.c_str(), O_RDONLY | OPEN_FLAGS);
    }
    if (descriptor >= 0) {
        return DiskFile(descriptor);
    }
    if (errno == ENOENT) {
        return std::nullopt;
    }
    Fail("cannot open a file");
}

DiskFile DiskFile::Create(const std::filesystem::path &path) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | OPEN_FLAGS, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        Fail("cannot create a file");
    }
    return DiskFile(descriptor);
}

size_t DiskFile::ReadAt(uint64_t offset, std::span<std::byte> out) const noexcept {
    size_t done = 0;
    while (done < out.size()) {
        const auto count = TEMP_FAILURE_RETRY(
            pread(descriptor.get(), out.data() + done, out.size() - done, static_cast<off_t>(offset + done)));
        if (count <= 0) {
            break;
        }
        done += static_cast<size_t>(count);
    }
    return done;
}

void DiskFile::WriteAt(uint64_t offset, std::span<const std::byte> bytes) const {
    for (size_t done = 0; done < bytes.size();) {
        const auto count = TEMP_FAILURE_RETRY(
            pwrite(descriptor.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done)));
        if (count <= 0) {
            Fail("cannot write");
        }
        done += static_cast<size_t>(count);
    }
}

void DiskFile::Allocate(uint64_t size_bytes) const {
    if (ftruncate(descriptor.get(), static_cast<off_t>(size_bytes)) != 0) {
        Fail("cannot resize a file");
    }
    do {
        errno = posix_fallocate(descriptor.get(), 0, static_cast<off_t>(size_bytes));
    } while (errno == EINTR);
    if (errno != 0) {
        Fail("cannot make room for a file");
    }
}

void DiskFile::PunchHole(uint64_t offset, uint64_t size_bytes) const {
    if (fallocate(descriptor.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                  static_cast<off_t>(size_bytes)) != 0) {
        Fail("cannot free part of a file");
    }
}

struct stat DiskFile::Status() const {
    struct stat status{};
    if (fstat(descriptor.get(), &status) != 0) {
        Fail("cannot examine a file");
    }
    return status;
}

bool DiskFile::TryLock() const {
    return TryLockAs(LOCK_EX);
}

bool DiskFile::TryLockShared() const {
    return TryLockAs(LOCK_SH);
}

bool DiskFile::TryLockAs(int kind) const {
    if (flock(descriptor.get(), kind | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        Fail("cannot lock a file");
    }
    return false;
}

} // namespace stoker
