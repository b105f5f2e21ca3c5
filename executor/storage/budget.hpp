#pragma once

#include "executor/storage/disk_budget.hpp"

#include <atomic>
#include <optional>
#include <stdexcept>

namespace stoker {

//! The process has no more of something for Stoker, and nothing more can be freed. The text says what is short.
class OverBudget : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

//! How much of one thing Stoker may use at once. Thread-safe. It must outlive its shares.
class Allowance {
public:
    explicit Allowance(uint64_t limit) : limit(limit) {}

    //! Never waits. Returns nothing unless `spare` more would still be free afterwards.
    [[nodiscard]] std::optional<BudgetShare> TryTake(uint64_t amount = 1, uint64_t spare = 0);
    [[nodiscard]] uint64_t Limit() const { return limit; }
    [[nodiscard]] uint64_t Used() const { return used; }

private:
    const uint64_t limit;
    std::atomic<uint64_t> used = 0;
};

//! What all caches and lookup indexes of a process may use together, whichever database they belong to.
//! The rest is the host's.
struct ProcessBudget {
    static ProcessBudget &Get();

    //! Mapped files: a quarter of what the kernel allows a process.
    Allowance mappings;
    //! Files and connections that stay open: a quarter of the process's limit.
    Allowance descriptors;
    //! Threads that help a query or a task. The scheduler's own are not among them.
    Allowance threads;
    DiskBudget disk;
};

} // namespace stoker
