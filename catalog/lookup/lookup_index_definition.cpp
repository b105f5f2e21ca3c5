#include "catalog/lookup/lookup_index_definition.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace stoker {

NLOHMANN_JSON_SERIALIZE_ENUM(LookupCacheMode, {{LookupCacheMode::AUTO, "auto"}, {LookupCacheMode::FULL, "full"}})

std::string_view ToString(LookupCacheMode mode) {
    return mode == LookupCacheMode::FULL ? "FULL" : "AUTO";
}

std::string LookupIndexDefinition::KeySql() const {
    std::vector<std::string> names(key_columns.size());
    std::ranges::transform(key_columns, names.begin(), QuoteNameIfNeeded);
    return fmt::to_string(fmt::join(names, ", "));
}

std::string Describe(const LookupIndexDefinition &index) {
    return fmt::format("lookup index on {} ({}): cache {}, {} refresh", index.table.Display(), index.KeySql(),
                       ToString(index.options.cache), index.options.async ? "asynchronous" : "synchronous");
}

void to_json(nlohmann::json &json, const LookupIndexDefinition &index) {
    json = {{"table", index.table},
            {"key", index.key_columns},
            {"cache", index.options.cache},
            {"async", index.options.async},
            {"max_staleness_us", index.options.max_staleness.count()},
            {"max_disk_bytes", index.options.max_disk_bytes},
            {"max_memory_bytes", index.options.max_memory_bytes}};
}

void from_json(const nlohmann::json &json, LookupIndexDefinition &index) {
    json.at("table").get_to(index.table);
    json.at("key").get_to(index.key_columns);
    json.at("cache").get_to(index.options.cache);
    json.at("async").get_to(index.options.async);
    index.options.max_staleness = Duration(json.at("max_staleness_us").get<int64_t>());
    json.at("max_disk_bytes").get_to(index.options.max_disk_bytes);
    json.at("max_memory_bytes").get_to(index.options.max_memory_bytes);
}

} // namespace stoker
