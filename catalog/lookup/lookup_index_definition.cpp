#include "catalog/lookup/lookup_index_definition.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stoker {

std::string_view ToString(LookupCacheMode mode) {
    return mode == LookupCacheMode::FULL ? "FULL" : "AUTO";
}

std::string LookupIndexDefinition::Key() const {
    return name.empty() ? table.Key() : fmt::format("{}.{}", table.Key(), QuoteName(FoldCase(name)));
}

std::string LookupIndexDefinition::Title() const {
    return fmt::format("lookup index {}on {}", name.empty() ? "" : QuoteNameIfNeeded(name) + " ", table.Display());
}

std::string LookupIndexDefinition::KeySql() const {
    std::vector<std::string> names(key_columns.size());
    std::ranges::transform(key_columns, names.begin(), QuoteNameIfNeeded);
    return fmt::to_string(fmt::join(names, ", "));
}

bool LookupIndexDefinition::operator==(const LookupIndexDefinition &other) const {
    const auto defined = [](const LookupIndexDefinition &index) {
        return std::tie(index.table, index.key_columns, index.options, index.name, index.sequence_field,
                        index.compute_group, index.unknown);
    };
    return defined(*this) == defined(other);
}

std::string Describe(const LookupIndexDefinition &index) {
    return fmt::format("{} ({}): cache {}, {} refresh{}{}", index.Title(), index.KeySql(),
                       ToString(index.options.cache), index.options.async ? "asynchronous" : "synchronous",
                       index.sequence_field ? ", sequence " + QuoteNameIfNeeded(*index.sequence_field) : "",
                       index.compute_group ? ", compute group " + QuoteNameIfNeeded(*index.compute_group) : "");
}

void MapJson(JsonFields &fields, LookupIndexDefinition &index) {
    fields.Required("table", index.table);
    fields.Required("key", index.key_columns);
    fields("cache", index.options.cache);
    fields("async", index.options.async);
    fields("max_staleness_us", index.options.max_staleness);
    fields("max_disk_bytes", index.options.max_disk_bytes);
    fields("max_memory_bytes", index.options.max_memory_bytes);
    fields("name", index.name);
    fields("sequence_field", index.sequence_field);
    fields("compute_group", index.compute_group);
    fields("endpoint_digest", index.endpoint_digest);
    fields.KeepUnknown(index.unknown);
}

} // namespace stoker
