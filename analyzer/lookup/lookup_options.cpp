#include "analyzer/lookup/lookup_options.hpp"

#include "analyzer/options.hpp"
#include "common/sql_error.hpp"
#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

constexpr const char *CACHE = "lookup.cache";
constexpr const char *ASYNC = "lookup.refresh.async";
constexpr const char *MAX_STALENESS = "lookup.refresh.max-staleness";
constexpr const char *MAX_DISK_SIZE = "lookup.cache-max-disk-size";
constexpr const char *MAX_MEMORY_SIZE = "lookup.cache-max-memory-size";
constexpr const char *SEQUENCE_FIELD = "sequence.field";
constexpr const char *COMPUTE_GROUP = "compute_group";

std::vector<std::string> HintNames() {
    // The last two lay out a Paimon table. They are accepted so that its statements can be pasted.
    return {CACHE, ASYNC, MAX_STALENESS, MAX_DISK_SIZE, MAX_MEMORY_SIZE, "bucket", "bucket-key"};
}

LookupOptions Amend(LookupOptions result, const Options &options) {
    if (const auto cache = options.Choice(CACHE, {"AUTO", "FULL"})) {
        result.cache = *cache == "FULL" ? LookupCacheMode::FULL : LookupCacheMode::AUTO;
    }
    result.async = options.Boolean(ASYNC).value_or(result.async);
    result.max_staleness =
        options.Span(MAX_STALENESS, Duration::zero(), std::chrono::days(365)).value_or(result.max_staleness);
    result.max_disk_bytes = options.Size(MAX_DISK_SIZE, 0).value_or(result.max_disk_bytes);
    result.max_memory_bytes = options.Size(MAX_MEMORY_SIZE, 0).value_or(result.max_memory_bytes);
    return result;
}

} // namespace

IndexOptions ReadIndexOptions(const std::vector<ast::Option> &typed, bool is_named) {
    auto known = HintNames();
    known.insert(known.end(), {SEQUENCE_FIELD, COMPUTE_GROUP});
    const Options options(typed, known);
    for (const auto *name : {SEQUENCE_FIELD, ASYNC, MAX_STALENESS}) {
        if (const auto *option = options.Find(name); option && is_named) {
            throw SqlError(option->name.span,
                           "{} applies only to FOR SYSTEM_TIME AS OF, which uses the table's unnamed index", name);
        }
    }
    return {Amend({}, options), options.Name(SEQUENCE_FIELD), options.Name(COMPUTE_GROUP)};
}

LookupOptions ReadJoinOptions(const std::vector<ast::Option> &hint, const LookupOptions &index) {
    auto result = Amend(index, Options(hint, HintNames()));
    result.max_disk_bytes = std::min(result.max_disk_bytes, index.max_disk_bytes);
    result.max_memory_bytes = std::min(result.max_memory_bytes, index.max_memory_bytes);
    return result;
}

std::vector<ast::Option> WriteIndexOptions(const LookupIndexDefinition &index) {
    const auto &options = index.options;
    const LookupOptions defaults;
    std::vector<ast::Option> result;
    const auto write_if = [&](bool differs, const char *name, std::string_view value) {
        if (differs) {
            result.push_back({{name}, {std::string(value)}});
        }
    };
    write_if(options.cache != defaults.cache, CACHE, ToString(options.cache));
    write_if(options.async != defaults.async, ASYNC, fmt::to_string(options.async));
    write_if(options.max_staleness != defaults.max_staleness, MAX_STALENESS, FormatSpan(0, options.max_staleness));
    write_if(options.max_disk_bytes != defaults.max_disk_bytes, MAX_DISK_SIZE, FormatSize(options.max_disk_bytes));
    write_if(options.max_memory_bytes != defaults.max_memory_bytes, MAX_MEMORY_SIZE,
             FormatSize(options.max_memory_bytes));
    write_if(index.sequence_field.has_value(), SEQUENCE_FIELD, index.sequence_field.value_or(""));
    write_if(index.compute_group.has_value(), COMPUTE_GROUP, index.compute_group.value_or(""));
    return result;
}

} // namespace stoker
