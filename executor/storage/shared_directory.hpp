#pragma once

#include "executor/storage/copy_id.hpp"
#include "executor/storage/disk_file.hpp"

#include <functional>
#include <mutex>
#include <vector>

namespace stoker {

struct CacheUsage {
    uint64_t content_bytes = 0;
    uint64_t disk_bytes = 0;
};

//! A cache's directory as processes share it. Its file `state` carries the owner's lock and what the owner tells the
//! others. Thread-safe. Each call notices if the directory has been removed or replaced.
class SharedDirectory {
public:
    //! What the directory itself and `state` take.
    static constexpr uint64_t OVERHEAD_BYTES = 8192;

    enum class Standing { ABSENT, GUEST, OWNER };

    struct Claim {
        Standing standing = Standing::ABSENT;
        //! Rises each time that this process becomes the owner.
        uint64_t term = 0;
        //! Changes each time that a guest removes something.
        uint64_t guest_stamp = 0;
    };

    SharedDirectory(std::filesystem::path path, std::function<bool()> is_allowed)
        : path(std::move(path)), is_allowed(std::move(is_allowed)) {}

    [[nodiscard]] std::filesystem::path PathOf(CopyId id) const { return path / id.Name(); }

    //! Becomes the owner if there is none. Throws std::system_error if the directory cannot be used.
    Claim TryOwn(bool create);
    void Disown();
    //! False for a directory that is absent or forbidden, or that belongs to another user and so could hold anything.
    [[nodiscard]] bool IsTrusted() noexcept;

    //! When a file was last added or removed, by anyone.
    [[nodiscard]] std::filesystem::file_time_type ChangedAt() const noexcept;
    [[nodiscard]] std::vector<CopyId> Files();
    [[nodiscard]] std::optional<std::string> ReadNote(std::string_view name);
    //! For the owner, one call at a time. Throws std::system_error.
    void WriteNote(std::string_view name, std::string_view text) const;

    //! See BlockCache::Epoch.
    [[nodiscard]] uint64_t Epoch() noexcept;
    void AdvanceEpoch() noexcept;
    [[nodiscard]] CacheUsage PublishedUsage() noexcept;
    void PublishUsage(CacheUsage usage) noexcept;

    const std::filesystem::path path;

private:
    struct State;

    void Attach(bool create);
    bool TryAttach() noexcept;
    [[nodiscard]] State ReadState() const noexcept;
    void WriteState(size_t offset, std::span<const std::byte> bytes) const noexcept;

    const std::function<bool()> is_allowed;
    std::mutex mutex;
    std::optional<DiskFile> state_file;
    struct stat state_status{};
    bool is_owner = false;
    uint64_t term = 0;
};

} // namespace stoker
