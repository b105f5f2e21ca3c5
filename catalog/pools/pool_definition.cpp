#include "catalog/pools/pool_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {

std::string PoolDefinition::Key() const {
    return FoldCase(name);
}

uint32_t PoolDefinition::WidestLimit() const {
    return std::max(max_concurrency, peak ? peak->concurrency : 0);
}

std::vector<PoolDefinition> BuiltInPools() {
    return {{.name = std::string(DEFAULT_POOL), .max_concurrency = 2},
            {.name = std::string(LOOKUP_POOL), .max_concurrency = 2},
            {.name = std::string(WARM_UP_POOL), .max_concurrency = 4}};
}

bool IsBuiltInPool(std::string_view name) {
    return std::ranges::any_of(BuiltInPools(), [&](const auto &pool) { return EqualsIgnoringCase(pool.name, name); });
}

bool FillsLocalCaches(std::string_view pool) {
    return pool == WARM_UP_POOL || pool == LOOKUP_POOL;
}

std::string OptionsSql(const PoolDefinition &pool) {
    auto sql = fmt::format("MAX_CONCURRENCY = {}", pool.max_concurrency);
    if (pool.priority != 0) {
        sql += fmt::format(", PRIORITY = {}", pool.priority);
    }
    if (pool.timeout) {
        sql += fmt::format(", TIMEOUT = {}", FormatSpan(0, *pool.timeout));
    }
    if (pool.compute_group) {
        sql += fmt::format(", COMPUTE_GROUP = {}", QuoteNameIfNeeded(*pool.compute_group));
    }
    if (pool.peak) {
        sql += fmt::format(", PEAK_HOURS = {}, PEAK_CONCURRENCY = {}", QuoteString(pool.peak->hours.ToString()),
                           pool.peak->concurrency);
    }
    if (pool.max_threads) {
        sql += fmt::format(", MAX_THREADS = {}", *pool.max_threads);
    }
    if (pool.max_memory_bytes) {
        sql += fmt::format(", MAX_MEMORY = {}", FormatSize(*pool.max_memory_bytes));
    }
    if (pool.yield_for) {
        sql += fmt::format(", YIELD_FOR = {}", FormatSpan(0, *pool.yield_for));
    }
    return sql;
}

std::string Describe(const PoolDefinition &pool) {
    return fmt::format("execution pool {} with {}", QuoteNameIfNeeded(pool.name), OptionsSql(pool));
}

void MapJson(JsonFields &fields, PoolPeak &peak) {
    fields.Required("start_minute", peak.hours.start);
    fields.Required("end_minute", peak.hours.end);
    fields.Required("zone", peak.hours.zone);
    fields.Required("concurrency", peak.concurrency);
}

void MapJson(JsonFields &fields, PoolDefinition &pool) {
    fields.Required("name", pool.name);
    fields.Required("max_concurrency", pool.max_concurrency);
    fields.Required("priority", pool.priority);
    fields("timeout_us", pool.timeout);
    fields("compute_group", pool.compute_group);
    fields("peak", pool.peak);
    fields("max_threads", pool.max_threads);
    fields("max_memory_bytes", pool.max_memory_bytes);
    fields("yield_for_us", pool.yield_for);
    fields.KeepUnknown(pool.unknown);
}

} // namespace stoker
