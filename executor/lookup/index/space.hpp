#pragma once

#include "executor/lookup/index/budget.hpp"
#include "executor/lookup/index/region.hpp"

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

namespace stoker {

class FileShelf;

//! Part of the name of every lookup file. Raise it when the meaning of a stored byte changes.
inline constexpr int LOOKUP_FORMAT = 1;

//! A limit is reached, and nothing more can be freed.
class NoRoom : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

//! What a build has run out of: one of its table's limits, or the process's budget of mappings and disk.
enum class Shortage { DISK, MEMORY, PROCESS };

//! Where one build puts what it makes, and under which limits. Each way to allocate throws NoRoom, and those that use
//! the disk also std::system_error.
struct Space {
    //! For keys and rows. The draft must not outlive this.
    [[nodiscard]] std::unique_ptr<Draft> Begin(const std::string &name, size_t size_bytes) const;
    //! What this or another process has stored under that name. Its bytes are still to be verified.
    [[nodiscard]] std::optional<Region> Open(const std::string &name) const;
    //! The same, but nothing if any byte is damaged.
    [[nodiscard]] std::optional<Region> OpenVerified(const std::string &name) const;
    //! For deleted rows, inlined rows and sort buffers.
    [[nodiscard]] Region InMemory(size_t size_bytes) const;
    //! A copy in memory, if the region is a small file and memory is plentiful. That spares the process a mapping.
    [[nodiscard]] Region Unmapped(Region region) const;

    //! The limit that Begin is under.
    [[nodiscard]] uint64_t StoreLimit() const { return shelf ? max_disk_bytes : max_memory_bytes; }
    //! That limit in words, with its option's name.
    [[nodiscard]] std::string DescribeStoreLimit() const;

    Budget &budget;
    uint64_t max_disk_bytes = 0;
    uint64_t max_memory_bytes = 0;
    //! Null to store in memory.
    FileShelf *shelf = nullptr;
    std::string folder;
    //! Whether its files count as ROW_FILES.
    bool holds_rows = false;
    //! Frees something that eases the shortage, or returns false.
    std::function<bool(Shortage)> reclaim = [](Shortage) { return false; };
    //! Hears that so many reserved bytes are about to be written, and removes closed files that are in their way.
    std::function<void(uint64_t size_bytes)> make_way = [](uint64_t) {};
};

//! A name that no other file has, in any process.
std::string UniqueName();

} // namespace stoker
