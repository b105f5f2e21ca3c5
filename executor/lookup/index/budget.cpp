#include "executor/lookup/index/budget.hpp"

namespace stoker {

std::optional<Reservation> Budget::TryReserve(Resource resource, uint64_t amount, uint64_t limit) {
    auto &counter = (*used)[static_cast<size_t>(resource)];
    auto before = counter.load();
    do {
        if (amount > limit || before > limit - amount) {
            return std::nullopt;
        }
    } while (!counter.compare_exchange_weak(before, before + amount));
    return GivingBack(counter, amount);
}

Reservation Budget::Take(Resource resource, uint64_t amount) {
    auto &counter = (*used)[static_cast<size_t>(resource)];
    counter += amount;
    return GivingBack(counter, amount);
}

Reservation Budget::GivingBack(std::atomic<uint64_t> &counter, uint64_t amount) const {
    return {nullptr, [keep_alive = used, &counter, amount](void *) { counter -= amount; }};
}

uint64_t Budget::Used(Resource resource) const {
    return (*used)[static_cast<size_t>(resource)];
}

} // namespace stoker
