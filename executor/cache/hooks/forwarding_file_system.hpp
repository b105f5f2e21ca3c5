#pragma once

#include "executor/cache/files/past_the_cache.hpp"

#include <duckdb/common/multi_file/multi_file_list.hpp>

namespace stoker {

//! Passes each call on: one about a path to the file system behind the cache, one about a handle to the handle's own.
class ForwardingFileSystem : public duckdb::FileSystem {
public:
    using Handle = duckdb::FileHandle;
    using Opener = duckdb::optional_ptr<duckdb::FileOpener>;
    using Path = const std::string &;

    explicit ForwardingFileSystem(duckdb::DatabaseInstance &database) : database(database) {}

    void Read(Handle &file, void *out, int64_t size, idx_t offset) override {
        file.file_system.Read(file, out, size, offset);
    }
    int64_t Read(Handle &file, void *out, int64_t size) override { return file.file_system.Read(file, out, size); }
    void Write(Handle &file, void *bytes, int64_t size, idx_t offset) override {
        file.file_system.Write(file, bytes, size, offset);
    }
    int64_t Write(Handle &file, void *bytes, int64_t size) override {
        return file.file_system.Write(file, bytes, size);
    }
    bool Trim(Handle &file, idx_t offset, idx_t size) override { return file.Trim(offset, size); }
    void Truncate(Handle &file, int64_t size) override { file.Truncate(size); }
    void FileSync(Handle &file) override { file.Sync(); }
    void Seek(Handle &file, idx_t offset) override { file.Seek(offset); }
    void Reset(Handle &file) override { file.Reset(); }
    idx_t SeekPosition(Handle &file) override { return file.SeekPosition(); }
    bool CanSeek() override { return true; }
    bool OnDiskFile(Handle &file) override { return file.OnDiskFile(); }
    int64_t GetFileSize(Handle &file) override { return file.file_system.GetFileSize(file); }
    duckdb::timestamp_t GetLastModifiedTime(Handle &file) override {
        return file.file_system.GetLastModifiedTime(file);
    }
    std::string GetVersionTag(Handle &file) override { return file.file_system.GetVersionTag(file); }
    duckdb::FileType GetFileType(Handle &file) override { return file.GetType(); }
    duckdb::FileMetadata Stats(Handle &file) override { return file.Stats(); }

    bool FileExists(Path path, Opener opener) override { return Real()->FileExists(path, opener); }
    bool IsPipe(Path path, Opener opener) override { return Real()->IsPipe(path, opener); }
    void MoveFile(Path from, Path to, Opener opener) override { Real()->MoveFile(from, to, opener); }
    void RemoveFile(Path path, Opener opener) override { Real()->RemoveFile(path, opener); }
    bool TryRemoveFile(Path path, Opener opener) override { return Real()->TryRemoveFile(path, opener); }
    void RemoveFiles(const duckdb::vector<std::string> &paths, Opener opener) override {
        Real()->RemoveFiles(paths, opener);
    }
    bool DirectoryExists(Path path, Opener opener) override { return Real()->DirectoryExists(path, opener); }
    void CreateDirectory(Path path, Opener opener) override { Real()->CreateDirectory(path, opener); }
    void RemoveDirectory(Path path, Opener opener) override { Real()->RemoveDirectory(path, opener); }
    std::string PathSeparator(Path path) override { return Real()->PathSeparator(path); }
    std::string CanonicalizePath(Path path, Opener opener) override { return Real()->CanonicalizePath(path, opener); }

protected:
    [[nodiscard]] PastTheCache Real() const { return PastTheCache(database); }

    bool SupportsOpenFileExtended() const override { return true; }
    duckdb::unique_ptr<Handle> OpenFileExtended(const duckdb::OpenFileInfo &file, duckdb::FileOpenFlags flags,
                                                Opener opener) override {
        // The caller has put DuckDB's memory cache in front already, if it was asked for.
        flags.SetCachingMode(duckdb::CachingMode::NO_CACHING);
        return Real()->OpenFile(file, flags, opener);
    }

    bool SupportsListFilesExtended() const override { return true; }
    bool ListFilesExtended(Path path, const std::function<void(duckdb::OpenFileInfo &)> &found,
                           Opener opener) override {
        return Real()->ListFiles(path, found, opener);
    }

    bool SupportsGlobExtended() const override { return true; }
    duckdb::unique_ptr<duckdb::MultiFileList> GlobFilesExtended(Path path, const duckdb::FileGlobInput &input,
                                                                Opener opener) override {
        return Real()->Glob(path, input, opener);
    }

    duckdb::DatabaseInstance &database;
};

} // namespace stoker
