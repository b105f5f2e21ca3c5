#include "catalog/warmup/job_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace stoker {
namespace {

std::string RulesSql(const TableFilter &filter) {
    std::vector<std::string> rules;
    for (const auto &pattern : filter.Includes()) {
        rules.push_back("INCLUDE " + QuoteString(pattern.ToString()));
    }
    if (rules.empty() && !filter.Excludes().empty()) {
        // Every INCLUDE was covered, but the statement needs one.
        rules.push_back("INCLUDE " + QuoteString(filter.Excludes().front().ToString()));
    }
    for (const auto &pattern : filter.Excludes()) {
        rules.push_back("EXCLUDE " + QuoteString(pattern.ToString()));
    }
    return fmt::format("{}", fmt::join(rules, ", "));
}

std::vector<std::string> PropertiesSql(const JobDefinition &job) {
    std::vector<std::string> properties;
    const auto add = [&](std::string_view key, std::string_view value) {
        properties.push_back(fmt::format("'{}' = {}", key, QuoteString(value)));
    };
    if (job.mode != SyncMode::ONCE) {
        add("sync_mode", FoldCase(ToString(job.mode)));
    }
    if (job.mode == SyncMode::PERIODIC) {
        add("sync_interval_sec", std::to_string(job.interval / std::chrono::seconds(1)));
    }
    if (!job.backfill) {
        add("backfill", "false");
    }
    if (job.max_bytes_per_second) {
        add("max_bandwidth", FormatSize(*job.max_bytes_per_second));
    }
    if (job.pool != WARM_UP_POOL) {
        add("execution_pool", job.pool);
    }
    return properties;
}

} // namespace

std::string_view ToString(SyncMode mode) {
    constexpr auto NAMES = std::to_array<std::string_view>({"ONCE", "PERIODIC", "EVENT_DRIVEN"});
    return NAMES.at(static_cast<size_t>(mode));
}

std::string_view ToString(JobState state) {
    constexpr auto NAMES = std::to_array<std::string_view>({"PENDING", "RUNNING", "FINISHED", "FAILED", "CANCELLED"});
    return NAMES.at(static_cast<size_t>(state));
}

std::string JobTable::Display() const {
    if (partition.empty()) {
        return table.Display();
    }
    std::vector<std::string> conditions;
    for (const auto &[key, value] : partition) {
        conditions.push_back(fmt::format("{} = {}", QuoteNameIfNeeded(key), value ? QuoteString(*value) : "NULL"));
    }
    return fmt::format("{} PARTITION ({})", table.Display(), fmt::join(conditions, ", "));
}

std::string JobDefinition::KeyOf(int64_t id) {
    return fmt::format("{:019}", id);
}

std::string_view JobDefinition::Type() const {
    if (filter) {
        return "TABLES";
    }
    return tables.empty() ? "CLUSTER" : "TABLE";
}

std::string ClausesSql(const JobDefinition &job) {
    std::string sql = "COMPUTE GROUP " + QuoteNameIfNeeded(job.target);
    if (job.source) {
        sql += " WITH COMPUTE GROUP " + QuoteNameIfNeeded(*job.source);
    }
    for (const auto &item : job.tables) {
        sql += fmt::format(" {} {} {}", &item == job.tables.data() ? "WITH" : "AND",
                           item.table.IsGlob() ? "FILES" : "TABLE", item.Display());
    }
    if (job.force) {
        sql += " FORCE";
    }
    if (job.filter) {
        sql += fmt::format(" ON TABLES ({})", RulesSql(*job.filter));
    }
    if (const auto properties = PropertiesSql(job); !properties.empty()) {
        sql += fmt::format(" PROPERTIES ({})", fmt::join(properties, ", "));
    }
    return sql;
}

std::string Describe(const JobDefinition &job) {
    return fmt::format("warm-up job {} for {}", job.id, ClausesSql(job));
}

} // namespace stoker
