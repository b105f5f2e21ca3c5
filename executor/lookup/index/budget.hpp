#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace stoker {

//! MAPPINGS counts mapped files, of which the kernel allows a process only so many.
enum class Resource { DISK, MEMORY, MAPPINGS };

//! A share of a Budget, given back when the last copy goes. It may outlive the budget.
using Reservation = std::shared_ptr<void>;

//! What one lookup index uses, builds in progress and old versions included. Thread-safe.
class Budget {
public:
    //! Nothing if that would take the use past `limit`.
    [[nodiscard]] std::optional<Reservation> TryReserve(Resource resource, uint64_t amount, uint64_t limit);
    [[nodiscard]] uint64_t Used(Resource resource) const;

private:
    using Counters = std::array<std::atomic<uint64_t>, 3>;

    const std::shared_ptr<Counters> used = std::make_shared<Counters>();
};

} // namespace stoker
