#pragma once

#include <boost/scope/unique_fd.hpp>

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <system_error>

namespace stoker {

//! An open local file. Thread-safe. A failure is a std::system_error.
class DiskFile {
public:
    //! Nothing if there is no such file. On a read-only disk it opens for reading, and writes then fail.
    static std::optional<DiskFile> Open(const std::filesystem::path &path);
    //! Opens it, or makes it for this user alone.
    static DiskFile Create(const std::filesystem::path &path);

    //! Returns how much was read, which is less at the end of the file. An error counts as the end.
    size_t ReadAt(uint64_t offset, std::span<std::byte> out) const noexcept;
    void WriteAt(uint64_t offset, std::span<const std::byte> bytes) const;
    //! Sets the length, and takes the space for all of it now.
    void Allocate(uint64_t size_bytes) const;
    //! Gives the space back, and leaves zeros.
    void PunchHole(uint64_t offset, uint64_t size_bytes) const;

    [[nodiscard]] struct stat Status() const;
    [[nodiscard]] bool IsUnlinked() const { return Status().st_nlink == 0; }
    //! Exclusive, and held until the file is closed or the process dies.
    [[nodiscard]] bool TryLock() const;
    //! Keeps TryLock from succeeding until the file is closed and no longer mapped. False if it is locked.
    [[nodiscard]] bool TryLockShared() const;
    [[nodiscard]] int Descriptor() const { return descriptor.get(); }

private:
    explicit DiskFile(int descriptor) : descriptor(descriptor) {}

    [[nodiscard]] bool TryLockAs(int kind) const;

    boost::scope::unique_fd descriptor;
};

//! For work that the cache can do without. Returns false if the disk failed it.
template <class Work>
bool TryOnDisk(Work &&work) {
    try {
        work();
        return true;
    } catch (const std::system_error &) {
        return false;
    }
}

//! For a single value of plain bytes.
template <class T>
std::span<std::byte> BytesIn(T &value) {
    return std::as_writable_bytes(std::span(&value, 1));
}

} // namespace stoker
