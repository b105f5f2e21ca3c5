#pragma once

#include "executor/cache/files/file_identity.hpp"
#include "executor/cache/read_ahead.hpp"

namespace stoker {

//! One version of a file as one query reads it through a cache. The query's handles on it share this. Thread-safe.
class ServedFile {
public:
    //! Null for a file that the session does not cache. Call it while the opener's session runs a query.
    static std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, Trust trust,
                                            std::optional<AttachedSnapshot> registered = std::nullopt,
                                            const std::shared_ptr<Traffic> &traffic = nullptr);

    ServedFile(const ServedFile &) = delete;
    ServedFile &operator=(const ServedFile &) = delete;
    ~ServedFile();

    [[nodiscard]] const FileKey &Key() const { return cached->Key(); }
    [[nodiscard]] const std::string &VersionTag() const { return version.tag; }
    [[nodiscard]] duckdb::timestamp_t LastModified() const { return version.last_modified; }
    //! Whether opening it took a question to the store.
    [[nodiscard]] bool WasAsked() const { return was_asked; }
    //! As it was when it was opened.
    [[nodiscard]] bool IsComplete() const { return is_complete; }
    //! Whether all that it has read so far could be read again without a request.
    [[nodiscard]] bool IsKeptOnDisk() const { return is_storing && cached->StoredAllReads(); }
    //! Whether there is anything to read ahead, and a place to keep it.
    [[nodiscard]] bool WantsReadAhead() const { return wants_read_ahead; }

    //! Makes it file `number` of a scan. Call it before the first read. With `footer_bytes`, the footer is fetched now.
    void Join(std::shared_ptr<ReadAhead> scan, size_t number, std::optional<uint64_t> footer_bytes = std::nullopt);
    void Read(uint64_t offset, std::span<std::byte> out);

private:
    ServedFile() = default;

    std::shared_ptr<CachedFile> cached;
    StoreVersion version;
    bool was_asked = false;
    bool is_complete = false;
    bool is_storing = false;
    bool wants_read_ahead = false;
    std::shared_ptr<ReadAhead> read_ahead;
    size_t number_in_scan = 0;
};

} // namespace stoker
