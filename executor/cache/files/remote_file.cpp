#include "executor/cache/files/remote_file.hpp"

#include "executor/cache/file_names.hpp"
#include "executor/cache/files/past_the_cache.hpp"
#include "executor/host/compat/file_system_order.hpp"
#include "executor/host/compat/kept_connections.hpp"

#include <boost/scope/scope_fail.hpp>

#include <array>

namespace stoker {
namespace {

StoreVersion VersionOf(duckdb::FileHandle &file) {
    return {file.GetFileSize(), file.file_system.GetVersionTag(file), file.file_system.GetLastModifiedTime(file)};
}

[[noreturn]] void ThrowChanged(const std::string &path) {
    throw duckdb::IOException("\"%s\" has changed since it was first read. Run the query again",
                              WithoutSignature(path));
}

//! By path and not by handle, since some file systems give every handle on a file the same position.
std::mutex &TurnAt(const std::string &path) {
    static std::array<std::mutex, 256> turns;
    return turns.at(std::hash<std::string>()(path) % turns.size());
}

//! fsspec's read at an offset is a seek and then a read, and does not say if it came up short.
void SeekAndRead(duckdb::FileHandle &file, uint64_t offset, std::span<std::byte> out) {
    if (!file.CanSeek()) {
        return file.Read(out.data(), out.size(), offset);
    }
    file.Seek(offset);
    while (!out.empty()) {
        const auto count = file.Read(out.data(), out.size());
        if (count <= 0 || std::cmp_greater(count, out.size())) {
            throw duckdb::IOException("Could not read all bytes from \"%s\"", WithoutSignature(file.path));
        }
        out = out.subspan(count);
    }
}

} // namespace

duckdb::FileHandle &RemoteFile::Open() {
    const std::scoped_lock lock(open_mutex);
    if (!handle) {
        handle = OpenAs(file);
    }
    return *handle;
}

StoreVersion RemoteFile::Version() {
    return VersionOf(Open());
}

void RemoteFile::Pin(StoreVersion version, std::function<void()> failure_listener) {
    file = WithVersion(file, version);
    pinned = std::move(version);
    on_failure = std::move(failure_listener);
}

void RemoteFile::Read(uint64_t offset, std::span<std::byte> out) {
    const boost::scope::scope_fail tell([&] {
        if (on_failure) {
            on_failure();
        }
    });
    auto &real = Open();
    const auto file_system = real.file_system.GetName();
    if (IsHttpfs(file_system)) {
        const auto read = [&] { ReadFromHttpfs(real, offset, out); };
        return kept ? kept->LendFor(real, read) : read();
    }
    std::unique_lock turn(TurnAt(file.path), std::defer_lock);
    if (IsDuckDbFileSystem(file_system)) {
        real.Read(out.data(), out.size(), offset);
    } else {
        turn.lock();
        SeekAndRead(real, offset, out);
    }
    // No other file system checks a range's version. If the file is still the same, it was so during the read.
    if (pinned) {
        RequirePinned(VersionOf(*OpenAs(WithVersion(file, std::nullopt))));
    }
}

bool RemoteFile::AllowsReadAhead() {
    // A host's own file system may need a lock of the host's, as Python's does. Checking a range opens the file again.
    const auto file_system = Open().file_system.GetName();
    return pinned ? IsHttpfs(file_system) : IsDuckDbFileSystem(file_system);
}

duckdb::unique_ptr<duckdb::FileHandle> RemoteFile::OpenAs(const duckdb::OpenFileInfo &info) const {
    auto &database = *opener.TryGetDatabase();
    if (!database.config.CanAccessFile(info.path, duckdb::FileType::FILE_TYPE_REGULAR)) {
        throw duckdb::PermissionException(
            "Cannot access file \"%s\" - file system operations are disabled by configuration", info.path);
    }
    // Parallel access also turns off httpfs's own buffer.
    const auto flags = duckdb::FileFlags::FILE_FLAGS_READ | duckdb::FileFlags::FILE_FLAGS_PARALLEL_ACCESS;
    return PastTheCache(database)->OpenFile(info, flags, opener);
}

void RemoteFile::ReadFromHttpfs(duckdb::FileHandle &real, uint64_t offset, std::span<std::byte> out) {
    // If a web server ignores ranges, httpfs downloads the whole file into the handle, which only one thread may do.
    std::unique_lock alone(first_read_mutex, std::defer_lock);
    if (!has_answered && file.path.starts_with("http")) {
        alone.lock();
        if (has_answered) {
            alone.unlock();
        }
    }
    // httpfs checks ranges against its handle's tag, which it may have taken from its own cache of metadata.
    if (pinned) {
        RequirePinned({pinned->size_bytes, real.file_system.GetVersionTag(real), pinned->last_modified});
    }
    try {
        real.Read(out.data(), out.size(), offset);
    } catch (const std::exception &error) {
        // That error carries the file's bytes, which Python fails to decode, and advises to turn the check off.
        if (pinned && duckdb::ErrorData(error).RawMessage().starts_with("ETag on reading file")) {
            ThrowChanged(file.path);
        }
        throw;
    }
    has_answered = true;
}

void RemoteFile::RequirePinned(const StoreVersion &found) const {
    if (found.size_bytes != pinned->size_bytes || found.last_modified != pinned->last_modified ||
        UnquotedTag(found.tag) != UnquotedTag(pinned->tag)) {
        ThrowChanged(file.path);
    }
}

} // namespace stoker
