#pragma once

#include "executor/cache/cache_stats.hpp"
#include "executor/cache/file_key.hpp"
#include "executor/storage/budget.hpp"

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

class CacheSpace;
class SharedFiles;

struct ListedCopy {
    FileKey key;
    uint64_t lake_mark = 0;
};

//! One compute group's disk cache: a directory with a hard cap. Read through it with a CachedFile.
//!
//! Thread-safe, and a failing disk makes no method throw. Of the processes that share the directory, one owns it and
//! stores blocks; the others read. Every method works in either.
class BlockCache {
public:
    //! Touches no disk. The directory is made when the first block is stored.
    //! `is_allowed`, if given, is asked before each use of it.
    BlockCache(std::filesystem::path directory, uint64_t capacity_bytes, std::function<bool()> is_allowed = {},
               DiskBudget &disk = ProcessBudget::Get().disk);

    [[nodiscard]] const std::filesystem::path &Directory() const;
    //! False while another process owns the directory. Takes over if that process has gone.
    [[nodiscard]] bool IsOwner();
    //! For a process that does not serve the group: lets another own the directory. Only IsOwner() or a read or
    //! warm-up that misses takes it again.
    void Release();
    //! The owner evicts before it returns.
    void SetCapacity(uint64_t capacity_bytes);

    //! In the owner, the first call that needs the totals reads every cached file's header. Queries do not wait for it.
    [[nodiscard]] CacheStats Stats();
    //! The cap less what the directory itself takes, or what the disk can spare if that is less.
    //! Compare it with DiskBytes().
    [[nodiscard]] uint64_t UsableBytes() const;
    //! The part of that which can be filled without evicting any but replaced files.
    [[nodiscard]] uint64_t FreeBytes();
    //! How much of the cap a whole file takes.
    [[nodiscard]] static uint64_t DiskBytes(const FileKey &file);
    //! Asks the disk, so it is true after a wipe too. Equals the file's size when it is warm.
    [[nodiscard]] uint64_t CachedBytes(const FileKey &file);
    //! The key of the file at `path` that has no version, if any of it is cached.
    [[nodiscard]] std::optional<FileKey> FindNamedFile(const std::string &path);
    //! Cheap. It goes by what the owner last counted.
    [[nodiscard]] uint64_t ContentBytes();
    //! Those whose paths are stored. Reads every cached file's header, unless it is stopped.
    [[nodiscard]] std::vector<ListedCopy> Files(const std::stop_token &stop);
    void MarkForLake(const FileKey &file, uint64_t mark);
    //! The files that queries of any process have read, most and latest first, as far as their DiskBytes() fit in
    //! `limit_bytes`. Reads every cached file's header.
    [[nodiscard]] std::vector<FileKey> HottestFiles(uint64_t limit_bytes);

    //! Treats what is cached of these as just warmed.
    void Protect(std::span<const FileKey> files);
    //! These have left their lake. They are evicted first.
    void MarkReplaced(std::span<const FileKey> files);
    void Drop(std::span<const FileKey> files);
    void DropAll();
    //! Drops every version of these. It leaves the directory alone if it has none of them.
    void DropPaths(std::span<const std::string> paths);
    //! Removes the copies that another release made, unless another process owns the directory.
    void RemoveOtherFormats();

    //! While this stays equal, all that was warmed is still here, across restarts and processes too. It changes when
    //! warmed blocks of a file that is not replaced are evicted, dropped, found damaged or wiped: then ask
    //! CachedBytes() what is left. It is 0 while there is no directory. Cheap.
    [[nodiscard]] uint64_t Epoch();

    //! A few bytes kept in the directory, such as a cursor, which therefore go when it is wiped.
    [[nodiscard]] std::optional<std::string> ReadNote(std::string_view name);
    //! Atomic. Does nothing in a process that is not the owner. An empty text removes the note.
    void WriteNote(std::string_view name, std::string_view text);

private:
    friend class CachedFile;
    friend class GroupCaches;

    const std::shared_ptr<CacheSpace> space;
    const std::shared_ptr<SharedFiles> open_files;
};

} // namespace stoker
