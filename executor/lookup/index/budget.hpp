#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace stoker {

//! DISK is the size of the files that are open, and ROW_FILES the part of it that holds rows and not keys.
enum class Resource { DISK, MEMORY, ROW_FILES };

//! A share of a Budget, given back when the last copy goes. It may outlive the budget.
using Reservation = std::shared_ptr<void>;

//! What the indexes of one table use, builds in progress and old versions included. Thread-safe.
class Budget {
public:
    //! Nothing if that would take the use past `limit`.
    [[nodiscard]] std::optional<Reservation> TryReserve(Resource resource, uint64_t amount, uint64_t limit);
    //! Whatever the limit.
    [[nodiscard]] Reservation Take(Resource resource, uint64_t amount);
    [[nodiscard]] uint64_t Used(Resource resource) const;

private:
    using Counters = std::array<std::atomic<uint64_t>, 3>;

    [[nodiscard]] Reservation GivingBack(std::atomic<uint64_t> &counter, uint64_t amount) const;

    const std::shared_ptr<Counters> used = std::make_shared<Counters>();
};

} // namespace stoker
