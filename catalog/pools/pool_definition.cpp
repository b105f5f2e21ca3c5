#include "catalog/pools/pool_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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
    return sql;
}

std::string Describe(const PoolDefinition &pool) {
    return fmt::format("execution pool {} with {}", QuoteNameIfNeeded(pool.name), OptionsSql(pool));
}

void to_json(nlohmann::json &json, const PoolDefinition &pool) {
    json = {{"name", pool.name}, {"max_concurrency", pool.max_concurrency}, {"priority", pool.priority}};
    if (pool.timeout) {
        json["timeout_us"] = pool.timeout->count();
    }
    if (pool.compute_group) {
        json["compute_group"] = *pool.compute_group;
    }
    if (pool.peak) {
        json["peak"] = {{"start_minute", pool.peak->hours.start.count()},
                        {"end_minute", pool.peak->hours.end.count()},
                        {"zone", pool.peak->hours.zone},
                        {"concurrency", pool.peak->concurrency}};
    }
}

void from_json(const nlohmann::json &json, PoolDefinition &pool) {
    pool = {.name = json.at("name"), .max_concurrency = json.at("max_concurrency"), .priority = json.at("priority")};
    if (json.contains("timeout_us")) {
        pool.timeout = Duration(json.at("timeout_us").get<int64_t>());
    }
    if (json.contains("compute_group")) {
        pool.compute_group = json.at("compute_group").get<std::string>();
    }
    if (json.contains("peak")) {
        const auto &peak = json.at("peak");
        pool.peak = {.hours = {.start = std::chrono::minutes(peak.at("start_minute").get<int>()),
                               .end = std::chrono::minutes(peak.at("end_minute").get<int>()),
                               .zone = peak.at("zone")},
                     .concurrency = peak.at("concurrency")};
    }
}

} // namespace stoker
