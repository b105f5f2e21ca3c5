#pragma once

#include "executor/lookup/index/budget.hpp"
#include "executor/lookup/index/region.hpp"

#include <filesystem>
#include <functional>
#include <stdexcept>

namespace stoker {

//! A limit is reached, and nothing more can be freed.
class NoRoom : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

//! Where one build puts what it makes, and under which limits. Both ways to allocate throw NoRoom.
struct Space {
    //! A quarter of what Linux allows a process by default.
    static constexpr uint64_t MAX_MAPPINGS = 16'384;

    //! For keys and rows.
    [[nodiscard]] Region Store(size_t size_bytes) const;
    //! For deleted rows and sort buffers.
    [[nodiscard]] Region InMemory(size_t size_bytes) const;

    //! The limit that Store is under.
    [[nodiscard]] uint64_t StoreLimit() const { return directory.empty() ? max_memory_bytes : max_disk_bytes; }
    //! That limit in words, with its option's name.
    [[nodiscard]] std::string DescribeStoreLimit() const;

    Budget &budget;
    uint64_t max_disk_bytes = 0;
    uint64_t max_memory_bytes = 0;
    //! Empty to store in memory.
    std::filesystem::path directory;
    //! Frees something of the resource, or returns false.
    std::function<bool(Resource)> reclaim = [](Resource) { return false; };
};

} // namespace stoker
