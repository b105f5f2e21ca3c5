#pragma once

#include "catalog/pools/peak_hours.hpp"
#include "common/json.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

inline constexpr std::string_view DEFAULT_POOL = "default";
inline constexpr std::string_view WARM_UP_POOL = "warm_up";
inline constexpr std::string_view LOOKUP_POOL = "lookup";

inline constexpr uint32_t MAX_POOL_SLOTS = 10'000;
//! Priorities of pools and of tasks lie within plus and minus this.
inline constexpr int32_t MAX_PRIORITY = 1000;

struct PoolPeak {
    PeakHours hours;
    uint32_t concurrency = 0;

    bool operator==(const PoolPeak &) const = default;
};

struct PoolDefinition {
    static constexpr std::string_view KIND = "pool";

    [[nodiscard]] std::string Key() const;
    //! The most slots that it has at any time of day. A task may ask for no more, unless this is 0.
    [[nodiscard]] uint32_t WidestLimit() const;
    bool operator==(const PoolDefinition &) const = default;

    std::string name;
    uint32_t max_concurrency = 1;
    int32_t priority = 0;
    std::optional<Duration> timeout;
    //! Only workers in this group may hold the pool.
    std::optional<std::string> compute_group;
    std::optional<PoolPeak> peak;
    std::optional<uint32_t> max_threads;
    std::optional<uint64_t> max_memory_bytes;
    std::optional<Duration> yield_for;
    UnknownFields unknown;
};

std::vector<PoolDefinition> BuiltInPools();
bool IsBuiltInPool(std::string_view name);
//! The warm_up and lookup pools, which fill their own process's caches for the queries there.
bool FillsLocalCaches(std::string_view pool);

//! `MAX_CONCURRENCY = 5, PRIORITY = 1`, without the options that are at their defaults.
std::string OptionsSql(const PoolDefinition &pool);
std::string Describe(const PoolDefinition &pool);

void MapJson(JsonFields &fields, PoolDefinition &pool);

} // namespace stoker
