#pragma once

#include "executor/host/compat/lake_open.hpp"

#include <duckdb/common/file_opener.hpp>
#include <duckdb/common/file_system.hpp>

#include <atomic>
#include <mutex>
#include <span>

namespace stoker {

class KeptConnections;

//! The real file behind a cached one, opened when it is first needed. Throws DuckDB's exceptions.
//! Thread-safe but for Pin, Use and Close. Opening looks up secrets, so the opener's session must be in a transaction.
class RemoteFile {
public:
    RemoteFile(duckdb::FileOpener &opener, duckdb::OpenFileInfo file) : opener(opener), file(std::move(file)) {}

    duckdb::FileHandle &Open();
    //! As it was when the file was opened.
    [[nodiscard]] StoreVersion Version();
    //! From now on a read gives bytes of this version, or calls `on_failure` and throws.
    void Pin(StoreVersion version, std::function<void()> on_failure);
    //! Gives back its connection. It is opened again if it is read.
    void Close() { handle.reset(); }
    //! From now on it reads on these connections, which must outlive it.
    void Use(KeptConnections &connections) { kept = &connections; }

    //! Fills all of `out`, or throws.
    void Read(uint64_t offset, std::span<std::byte> out);
    //! Opens the file, and says whether a thread may read it that the session does not wait for.
    [[nodiscard]] bool AllowsReadAhead();

private:
    [[nodiscard]] duckdb::unique_ptr<duckdb::FileHandle> OpenAs(const duckdb::OpenFileInfo &info) const;
    void ReadFromHttpfs(duckdb::FileHandle &real, uint64_t offset, std::span<std::byte> out);
    void RequirePinned(const StoreVersion &found) const;

    duckdb::FileOpener &opener;
    duckdb::OpenFileInfo file;
    std::optional<StoreVersion> pinned;
    std::function<void()> on_failure;
    KeptConnections *kept = nullptr;
    std::mutex open_mutex;
    duckdb::unique_ptr<duckdb::FileHandle> handle;
    std::mutex first_read_mutex;
    std::atomic<bool> has_answered = false;
};

} // namespace stoker
