#include "executor/cache/hooks/cache_file_system.hpp"

#include "executor/cache/group_caches.hpp"
#include "executor/cache/hooks/forwarding_file_system.hpp"
#include "executor/cache/hooks/query_files.hpp"
#include "executor/host/compat/memory_copy.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

namespace {

class CachedHandle final : public duckdb::FileHandle {
public:
    CachedHandle(duckdb::FileSystem &reader, duckdb::DatabaseInstance &database, std::shared_ptr<ServedFile> served,
                 duckdb::FileOpenFlags flags)
        : FileHandle(reader, served->Key().path, flags), file(std::move(served)), in_memory(database, path) {}
    ~CachedHandle() override { EmptyMemoryCache(); }

    void Close() override {}

    //! DuckDB is left to keep only what the disk could not.
    void EmptyMemoryCache() const {
        if (file->IsKeptOnDisk()) {
            in_memory.Clear();
        }
    }

    const std::shared_ptr<ServedFile> file;
    uint64_t position = 0;

private:
    const MemoryCopy in_memory;
};

//! The file system of CachedHandles. It is not registered, and opens nothing.
class CachedReader final : public duckdb::FileSystem {
public:
    using Handle = duckdb::FileHandle;

    [[nodiscard]] std::string GetName() const override { return "StokerCachedFile"; }

    void Read(Handle &handle, void *out, int64_t size, idx_t offset) override {
        Own(handle).file->Read(offset, {static_cast<std::byte *>(out), static_cast<size_t>(size)});
        Own(handle).EmptyMemoryCache();
    }

    int64_t Read(Handle &handle, void *out, int64_t size) override {
        auto &position = Own(handle).position;
        size = std::clamp<int64_t>(GetFileSize(handle) - static_cast<int64_t>(position), 0, size);
        if (size > 0) {
            Read(handle, out, size, position);
            position += size;
        }
        return size;
    }

    bool CanSeek() override { return true; }
    void Seek(Handle &handle, idx_t offset) override { Own(handle).position = offset; }
    idx_t SeekPosition(Handle &handle) override { return Own(handle).position; }
    //! For a file that is not all there, DuckDB then merges its reads as it does without the cache.
    bool OnDiskFile(Handle &handle) override { return Own(handle).file->IsComplete(); }
    int64_t GetFileSize(Handle &handle) override { return static_cast<int64_t>(Own(handle).file->Key().size_bytes); }
    duckdb::timestamp_t GetLastModifiedTime(Handle &handle) override { return Own(handle).file->LastModified(); }
    std::string GetVersionTag(Handle &handle) override { return Own(handle).file->VersionTag(); }
    duckdb::FileType GetFileType(Handle &) override { return duckdb::FileType::FILE_TYPE_REGULAR; }
    duckdb::FileMetadata Stats(Handle &handle) override {
        return {GetFileSize(handle), GetLastModifiedTime(handle), GetFileType(handle)};
    }

private:
    static CachedHandle &Own(Handle &handle) { return static_cast<CachedHandle &>(handle); }
};

//! Any other flag asks for something that only the real file system can do.
bool IsPlainRead(duckdb::FileOpenFlags flags) {
    using Flags = duckdb::FileOpenFlags;
    constexpr auto HINTS = Flags::FILE_FLAGS_DIRECT_IO | Flags::FILE_FLAGS_PARALLEL_ACCESS;
    return (flags.GetFlagsInternal() & ~HINTS) == Flags::FILE_FLAGS_READ &&
           flags.Lock() == duckdb::FileLockType::NO_LOCK;
}

class CacheFileSystem final : public ForwardingFileSystem {
public:
    using ForwardingFileSystem::ForwardingFileSystem;

    [[nodiscard]] std::string GetName() const override { return "StokerCache"; }
    bool IsManuallySet() override { return true; }
    bool CanHandleFile(Path path) override { return !PastTheCache::IsActive() && IsBehindTheCache(database, path); }

    void MoveFile(Path from, Path to, Opener opener) override {
        ForwardingFileSystem::MoveFile(from, to, opener);
        DropCopies({from, to});
    }
    void RemoveFile(Path path, Opener opener) override {
        ForwardingFileSystem::RemoveFile(path, opener);
        DropCopies({path});
    }
    bool TryRemoveFile(Path path, Opener opener) override {
        const bool removed = ForwardingFileSystem::TryRemoveFile(path, opener);
        if (removed) {
            DropCopies({path});
        }
        return removed;
    }
    void RemoveFiles(const duckdb::vector<std::string> &paths, Opener opener) override {
        ForwardingFileSystem::RemoveFiles(paths, opener);
        DropCopies(paths);
    }

protected:
    duckdb::unique_ptr<Handle> OpenFileExtended(const duckdb::OpenFileInfo &file, duckdb::FileOpenFlags flags,
                                                Opener opener) override {
        const auto context = duckdb::FileOpener::TryGetClientContext(opener);
        if (flags.OpenForWriting()) {
            ForgetVersion(database, file.path);
        } else if (context && IsPlainRead(flags)) {
            // Finds the real file system, and so throws if that is disabled. It makes no request.
            IsPipe(file.path, opener);
            if (auto served = QueryFiles::Of(*context.get_mutable()).Open(*opener, file, flags.DirectIO())) {
                return duckdb::make_uniq<CachedHandle>(reader, database, std::move(served), flags);
            }
        }
        return ForwardingFileSystem::OpenFileExtended(file, flags, opener);
    }

private:
    void DropCopies(const std::vector<std::string> &paths) {
        for (const auto &path : paths) {
            ForgetVersion(database, path);
        }
        if (const auto runtime = FindRuntime(database)) {
            runtime->Services().caches.DropEverywhere(paths);
        }
    }

    CachedReader reader;
};

} // namespace

duckdb::unique_ptr<duckdb::FileSystem> MakeCacheFileSystem(duckdb::DatabaseInstance &database) {
    return duckdb::make_uniq<CacheFileSystem>(database);
}

} // namespace stoker
