#pragma once

#include "executor/lookup/index/budget.hpp"

#include <cstddef>
#include <filesystem>
#include <memory>
#include <vector>

namespace stoker {

//! Bytes that start as zeros and never move. The last copy frees them, and then their reservations.
class Region {
public:
    Region() = default;
    Region(std::shared_ptr<void> bytes, size_t size_bytes) : bytes(std::move(bytes)), size_bytes(size_bytes) {}

    static Region InMemory(size_t size_bytes, Reservation reservation = {});
    //! A file that is preallocated, mapped and unlinked, so it needs no format and leaves nothing after a crash.
    //! Throws std::system_error if the disk refuses.
    static Region OnDisk(const std::filesystem::path &directory, size_t size_bytes,
                         std::vector<Reservation> reservations);

    template <class Element>
    [[nodiscard]] Element *As() const {
        return static_cast<Element *>(bytes.get());
    }
    [[nodiscard]] size_t Size() const { return size_bytes; }

private:
    std::shared_ptr<void> bytes;
    size_t size_bytes = 0;
};

} // namespace stoker
