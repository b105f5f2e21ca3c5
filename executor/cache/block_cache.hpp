#pragma once

#include "executor/cache/cache_stats.hpp"
#include "executor/cache/file_key.hpp"

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

class CacheSpace;
class CachedFile;

//! One compute group's disk cache: a directory with a hard cap. Read through it with a CachedFile.
//!
//! Thread-safe, and a failing disk makes no method throw. Of the processes that share the directory, one owns it and
//! stores blocks; the others read. Every method works in either.
class BlockCache {
public:
    //! Touches no disk. The directory is made when the first block is stored.
    BlockCache(std::filesystem::path directory, uint64_t capacity_bytes);

    [[nodiscard]] const std::filesystem::path &Directory() const;
    //! False while another process owns the directory. Takes over if that process has gone.
    [[nodiscard]] bool IsOwner();
    //! The owner evicts before it returns.
    void SetCapacity(uint64_t capacity_bytes);

    //! The owner's first call of either reads every cached file's header.
    [[nodiscard]] CacheStats Stats();
    //! What can be stored without evicting any but replaced files. Compare it with DiskBytes().
    [[nodiscard]] uint64_t FreeBytes();
    //! How much of the cap a whole file takes.
    [[nodiscard]] static uint64_t DiskBytes(const FileKey &file);
    //! Asks the disk, so it is true after a wipe too. Equals the file's size when it is warm.
    [[nodiscard]] uint64_t CachedBytes(const FileKey &file);
    //! The lake files that queries of any process have read, most and latest first, until their DiskBytes() would pass
    //! `limit_bytes`. Reads every cached file's header.
    [[nodiscard]] std::vector<FileKey> HottestFiles(uint64_t limit_bytes);

    //! These have left their lake. They are evicted first.
    void MarkReplaced(std::span<const FileKey> files);
    void Drop(std::span<const FileKey> files);
    void DropAll();

    //! While this stays equal, all that was warmed is still here, across restarts and processes too. It changes when
    //! warmed blocks of a file that is not replaced are evicted, dropped, found damaged or wiped: then ask
    //! CachedBytes() what is left. It is 0 while there is no directory. Costs two system calls.
    [[nodiscard]] uint64_t Epoch();

    //! A few bytes kept in the directory, such as a cursor, which therefore go when it is wiped.
    [[nodiscard]] std::optional<std::string> ReadNote(std::string_view name);
    //! Atomic. Does nothing in a process that is not the owner. An empty text removes the note.
    void WriteNote(std::string_view name, std::string_view text);

private:
    friend class CachedFile;
    friend class GroupCaches;

    std::shared_ptr<CacheSpace> space;
};

} // namespace stoker
