#pragma once

#include "executor/storage/copy_id.hpp"
#include "executor/storage/mapping.hpp"

#include <vector>

namespace stoker {

//! An immutable file in memory: its content, a checksum for each page of that, and a footer with the format, the size
//! and the file's name. Thread-safe. No process evicts it while this lives.
class SealedFile {
public:
    static constexpr uint64_t PAGE_BYTES = 4096;

    //! Null if the file is absent, cut short, of another format or sealed under another name. Throws as Mapping does.
    static std::shared_ptr<const SealedFile> Open(const std::filesystem::path &path, CopyId id, Allowance &mappings);
    //! How long the file for that much content is.
    static uint64_t FileBytes(uint64_t content_bytes);

    //! They start at a page. Read none that Verify has not passed.
    [[nodiscard]] std::span<const std::byte> Bytes() const { return mapping.Bytes().first(size_bytes); }

    //! Whether these bytes lie in the file, and are as they were sealed. Each page is checked once.
    //! A damaged file is removed from the disk.
    [[nodiscard]] bool Verify(uint64_t offset, uint64_t length) const {
        if (offset > size_bytes || length > size_bytes - offset) {
            return false;
        }
        for (auto page = offset / PAGE_BYTES; page * PAGE_BYTES < offset + length; ++page) {
            if (!is_verified[page].load(std::memory_order_relaxed) && !VerifyPage(page)) {
                return false;
            }
        }
        return true;
    }

    //! False once the file has been written to, cut, removed or replaced. Then its bytes must not be touched, since a
    //! mapping follows its file. It costs one system call.
    [[nodiscard]] bool IsUnchanged() const;
    //! Makes it the last to be evicted.
    void RecordUse() const;

private:
    friend class FileDraft;

    SealedFile(Mapping mapping, uint64_t size_bytes, CopyId id, std::filesystem::path path, const struct stat &status);

    //! Writes the checksums and the footer behind the content.
    static void Finish(std::span<std::byte> file, uint64_t content_bytes, CopyId id);
    bool VerifyPage(uint64_t page) const;
    void RemoveFromDisk() const;

    const Mapping mapping;
    const uint64_t size_bytes;
    const CopyId id;
    //! Empty if it could not be given a name.
    const std::filesystem::path path;
    const struct stat status;
    mutable std::vector<std::atomic<bool>> is_verified;
};

} // namespace stoker
