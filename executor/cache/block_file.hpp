#pragma once

#include "executor/cache/blocks.hpp"
#include "executor/cache/file_key.hpp"
#include "executor/storage/disk_file.hpp"

#include <chrono>
#include <memory>

namespace stoker {

//! The sparse local copy of one file: a header, a checksum for each block, then the blocks (see docs/cache.md).
//!
//! A checksum of zero means that the block is absent. It is written after its block and cleared before it, so any
//! thread or process may read while another writes. A failure of the disk is a std::system_error.
class BlockFile {
public:
    //! Bit 0 is the first block that was asked for.
    struct Verdict {
        BlockSet unread;
        //! Those of the unread that claimed to be there.
        BlockSet damaged;
    };

    //! Null if there is no such file, or if its header is damaged or of another format.
    static std::shared_ptr<BlockFile> Open(const std::filesystem::path &path);
    //! There must be no file at `path`.
    static std::shared_ptr<BlockFile> Create(const std::filesystem::path &path, const FileKey &key);
    //! Whether another release wrote it.
    static bool IsOfOtherFormat(const std::filesystem::path &path);
    static FileShape ShapeOf(const FileKey &key);

    [[nodiscard]] bool Holds(const FileKey &key) const;
    //! Nothing if its path could hold a credential. The version is empty or ANY_VERSION.
    [[nodiscard]] std::optional<FileKey> StoredKey() const;
    [[nodiscard]] const FileShape &Shape() const { return shape; }
    [[nodiscard]] const DiskFile &Disk() const { return disk; }

    //! Bit 0 is `blocks.begin`. It does not verify them.
    [[nodiscard]] BlockSet Present(BlockRange blocks) const;
    //! `out` is as long as the blocks. Where a block is unread, it holds anything.
    [[nodiscard]] Verdict Read(BlockRange blocks, std::span<std::byte> out) const;
    void Write(BlockRange blocks, std::span<const std::byte> bytes) const;
    //! Marks them absent.
    void Forget(BlockRange blocks) const;
    //! Marks them absent and frees their space.
    void Erase(BlockRange blocks) const;

    //! Higher for a file that queries have read more often or more lately. Zero if none has.
    [[nodiscard]] double Heat() const;
    void RecordQuery(std::chrono::system_clock::time_point now) const;
    //! Of the lake that last had the file, or zero. See LakeMarkOf.
    [[nodiscard]] uint64_t LakeMark() const;
    void SetLakeMark(uint64_t mark) const;

private:
    BlockFile(DiskFile disk, FileShape shape, uint64_t identity, std::string stored_path);

    [[nodiscard]] std::vector<uint64_t> ReadChecksums(BlockRange blocks) const;
    [[nodiscard]] uint64_t Checksum(uint64_t block, std::span<const std::byte> bytes) const;

    const DiskFile disk;
    const FileShape shape;
    const uint64_t identity;
    const std::string stored_path;
};

} // namespace stoker
