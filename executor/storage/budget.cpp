#include "executor/storage/budget.hpp"

#include <sys/resource.h>

#include <fstream>

namespace stoker {
namespace {

constexpr uint64_t SHARE_DIVISOR = 4;
constexpr uint64_t DEFAULT_MAX_MAP_COUNT = 65'530;
constexpr uint64_t MAX_HELPER_THREADS = 96;

uint64_t MaxMappings() {
    uint64_t count = 0;
    return std::ifstream("/proc/sys/vm/max_map_count") >> count ? count : DEFAULT_MAX_MAP_COUNT;
}

uint64_t MaxDescriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

} // namespace

std::optional<BudgetShare> Allowance::TryTake(uint64_t amount, uint64_t spare) {
    auto before = used.load();
    do {
        if (amount > limit - before || spare > limit - before - amount) {
            return std::nullopt;
        }
    } while (!used.compare_exchange_weak(before, before + amount));
    return BudgetShare(nullptr, [this, amount](void *) { used -= amount; });
}

ProcessBudget &ProcessBudget::Get() {
    // It is never destroyed, since a host may close its database after the static objects have gone.
    static auto *const budget = [] {
        const auto descriptors = MaxDescriptors() / SHARE_DIVISOR;
        // A thread that downloads holds a connection, so half of the descriptors are the threads'.
        const auto threads = std::min(MAX_HELPER_THREADS, descriptors / 2);
        return new ProcessBudget{Allowance(MaxMappings() / SHARE_DIVISOR), Allowance(descriptors - threads),
                                 Allowance(threads), DiskBudget()};
    }();
    return *budget;
}

} // namespace stoker
