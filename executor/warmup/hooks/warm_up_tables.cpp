#include "executor/warmup/hooks/warm_up_tables.hpp"

#include "analyzer/warmup/warm_up_analyzer.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "executor/host/connections.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/warmup/lake_files.hpp"
#include "executor/warmup/warm_up_service.hpp"

#include <fmt/ranges.h>

#include <ranges>

namespace stoker {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

constexpr size_t MAX_SHOWN_TABLES = 100;

std::string GroupName(const CatalogSnapshot &catalog, const std::string &key) {
    const GroupDefinition *group = catalog.FindGroup(key);
    return group ? group->name : key;
}

struct GroupRow : GroupStatus {
    std::optional<std::string> active;
    std::optional<std::string> standby;
};

struct JobRow : JobStatus {
    std::optional<std::string> source;
    std::string target;
    std::optional<std::string> owner;
    std::string listed_tables;
    std::string matched_tables;
    std::optional<std::string> sync_stats_text;
};

std::vector<GroupRow> ReadGroups(const SystemScan &scan) {
    const auto catalog = scan.runtime.Catalog();
    std::vector<GroupRow> rows;
    for (const auto &status : scan.runtime.WarmUp().Status(scan.stop).groups) {
        auto &row = rows.emplace_back(GroupRow{status});
        if (const auto &members = status.group->members) {
            row.active = GroupName(*catalog, members->active);
            row.standby = GroupName(*catalog, members->standby);
        }
    }
    return rows;
}

//! NULL for a virtual group.
template <class Getter>
ColumnOf<GroupRow> CacheColumn(std::string name, Getter getter) {
    return {std::move(name), LogicalType::BIGINT, [getter](const GroupRow &row) {
                return row.group->IsVirtual() ? std::nullopt : std::optional(std::invoke(getter, row));
            }};
}

std::string ListedTables(const JobDefinition &job, const LakeStates &lakes) {
    std::vector<std::string> items;
    for (JobTable item : job.tables) {
        if (const auto *lake = lakes.Find(std::string(LakeIdIn(item.table.database_id)))) {
            item.table.database = (*lake)->alias;
        }
        items.push_back(item.Display());
    }
    return fmt::format("{}", fmt::join(items, ", "));
}

std::string MatchedTables(const JobDefinition &job, const LakeStates &lakes) {
    std::vector<TableRef> tables;
    for (const auto &[id, lake] : job.filter ? lakes : LakeStates()) {
        for (const LakeName *name : ChosenTables(job, IdentityOf(*lake), lake->names)) {
            tables.push_back({"", lake->alias, name->schema, name->name});
        }
    }
    std::ranges::sort(tables, {},
                      [](const TableRef &table) { return std::tie(table.database, table.schema, table.name); });
    const auto shown = tables | std::views::take(MAX_SHOWN_TABLES) | std::views::transform(&TableRef::Display);
    return fmt::format("{}{}", fmt::join(shown, ", "),
                       tables.size() > MAX_SHOWN_TABLES
                           ? fmt::format(", ... (truncated, {} of {} shown)", MAX_SHOWN_TABLES, tables.size())
                           : "");
}

std::vector<JobRow> JobRows(const SystemScan &scan, const std::optional<ast::JobId> &wanted,
                            const std::function<std::string(const SyncStats &)> &spell_stats) {
    scan.runtime.WarmUp().CatchUp(scan.stop);
    const WarmUpStatus all = scan.runtime.WarmUp().Status(scan.stop);
    const auto catalog = scan.runtime.Catalog();
    const LakeStates lakes = SurveyLakes(scan.runtime.Services().ForWarmUp()).states;
    const auto id = wanted ? std::optional(ResolveJob(*catalog, *wanted).id) : std::nullopt;
    std::vector<JobRow> rows;
    for (const auto &status : all.jobs) {
        const JobDefinition &job = *status.job;
        if (id && job.id != *id) {
            continue;
        }
        rows.push_back({status, job.source ? std::optional(GroupName(*catalog, *job.source)) : std::nullopt,
                        GroupName(*catalog, job.target),
                        job.owner ? std::optional(GroupName(*catalog, *job.owner)) : std::nullopt,
                        ListedTables(job, lakes), MatchedTables(job, lakes),
                        status.sync_stats ? std::optional(spell_stats(*status.sync_stats)) : std::nullopt});
    }
    return rows;
}

//! Takes the job's id, its name or NULL, and the reader's time zone.
std::vector<JobRow> ReadOneJob(const SystemScan &scan) {
    auto connection = scan.runtime.Services().connections.Open(scan.stop);
    const auto local_time = [&](TimePoint time) {
        return connection
            .Query("SELECT strftime(timezone($1::VARCHAR, $2::TIMESTAMPTZ), '%Y-%m-%d %H:%M:%S')",
                   {scan.arguments.at(2), SystemValue(time)})
            ->GetValue(0, 0)
            .ToString();
    };
    const Value &id = scan.arguments.at(0);
    const Value &name = scan.arguments.at(1);
    return JobRows(scan,
                   ast::JobId{.value = id.IsNull() ? 0 : id.GetValue<int64_t>(),
                              .name = name.IsNull() ? std::nullopt : std::optional(name.ToString())},
                   [&](const SyncStats &stats) { return WindowedJson(stats, local_time); });
}

//! Rounded up, so that it is 0 only for a job that is not behind.
std::optional<int64_t> TriggerGap(const JobRow &row) {
    return row.sync_stats
               ? std::optional(std::chrono::ceil<std::chrono::milliseconds>(row.sync_stats->trigger_gap).count())
               : std::nullopt;
}

std::vector<ColumnOf<JobRow>> JobColumns() {
    return {{"job_id", LogicalType::BIGINT, [](const JobRow &row) { return row.job->id; }},
            {"src_compute_group", LogicalType::VARCHAR, &JobRow::source},
            {"dst_compute_group", LogicalType::VARCHAR, &JobRow::target},
            {"status", LogicalType::VARCHAR, [](const JobRow &row) { return ToString(row.state); }},
            {"type", LogicalType::VARCHAR, [](const JobRow &row) { return row.job->Type(); }},
            {"sync_mode", LogicalType::VARCHAR, [](const JobRow &row) { return SyncModeText(*row.job); }},
            {"create_time", LogicalType::TIMESTAMP_TZ, [](const JobRow &row) { return row.job->created_at; }},
            {"start_time", LogicalType::TIMESTAMP_TZ, &JobRow::started_at},
            {"finish_batch", LogicalType::BIGINT, &JobRow::finished_files},
            {"all_batch", LogicalType::BIGINT, &JobRow::all_files},
            {"finish_time", LogicalType::TIMESTAMP_TZ, &JobRow::finished_at},
            {"err_msg", LogicalType::VARCHAR, [](const JobRow &row) { return TextOrNull(row.error); }},
            {"tables", LogicalType::VARCHAR, [](const JobRow &row) { return TextOrNull(row.listed_tables); }},
            {"table_filter", LogicalType::VARCHAR,
             [](const JobRow &row) { return row.job->filter ? Value(row.job->filter->ToString()) : Value(); }},
            {"matched_tables", LogicalType::VARCHAR, [](const JobRow &row) { return TextOrNull(row.matched_tables); }},
            {"sync_stats", LogicalType::VARCHAR, &JobRow::sync_stats_text},
            {"warm_through_snapshot", LogicalType::BIGINT, &JobRow::warm_through_snapshot},
            {"skipped_commits", LogicalType::BIGINT, &JobRow::skipped_commits},
            {"skipped_bytes", LogicalType::BIGINT, &JobRow::skipped_bytes},
            {"pending_bytes", LogicalType::BIGINT, &JobRow::pending_bytes},
            {"trigger_gap_ms", LogicalType::BIGINT, [](const JobRow &row) { return TriggerGap(row); }},
            {"execution_pool", LogicalType::VARCHAR, [](const JobRow &row) { return row.job->pool; }},
            {"managed_by", LogicalType::VARCHAR, &JobRow::owner},
            {"name", LogicalType::VARCHAR, [](const JobRow &row) { return row.job->name; }}};
}

SystemTable<GroupRow> GroupsTable() {
    return {.name = "compute_groups",
            .read = ReadGroups,
            .columns = {{"name", LogicalType::VARCHAR, [](const GroupRow &row) { return row.group->name; }},
                        CacheColumn("cache_size", [](const GroupRow &row) { return row.group->cache_size_bytes; }),
                        CacheColumn("cached_bytes", &GroupRow::cached_bytes),
                        CacheColumn("hit_bytes", &GroupRow::hit_bytes),
                        CacheColumn("miss_bytes", &GroupRow::miss_bytes),
                        CacheColumn("warmed_bytes", &GroupRow::warmed_bytes),
                        CacheColumn("evicted_bytes", &GroupRow::evicted_bytes),
                        CacheColumn("corrupt_blocks", &GroupRow::corrupt_blocks),
                        {"active", LogicalType::VARCHAR, &GroupRow::active},
                        {"standby", LogicalType::VARCHAR, &GroupRow::standby},
                        {"error", LogicalType::VARCHAR, [](const GroupRow &row) { return TextOrNull(row.error); }}}};
}

SystemTable<CachedTableStatus> CachedTablesTable() {
    using Row = CachedTableStatus;
    return {.name = "cached_tables",
            .read = [](const SystemScan &scan) { return scan.runtime.WarmUp().CachedTables(scan.stop); },
            .columns = {{"compute_group", LogicalType::VARCHAR, &Row::compute_group},
                        {"database", LogicalType::VARCHAR, [](const Row &row) { return row.table.database; }},
                        {"schema", LogicalType::VARCHAR, [](const Row &row) { return row.table.schema; }},
                        {"table_name", LogicalType::VARCHAR, [](const Row &row) { return row.table.name; }},
                        {"total_bytes", LogicalType::BIGINT, &Row::total_bytes},
                        {"cached_bytes", LogicalType::BIGINT, &Row::cached_bytes}}};
}

} // namespace

void RegisterWarmUpTables(duckdb::ExtensionLoader &loader) {
    RegisterSystemTable(loader, GroupsTable());
    RegisterSystemTable(loader, CachedTablesTable());
    const auto read_jobs = [](const SystemScan &scan) { return JobRows(scan, std::nullopt, CompactJson); };
    RegisterSystemTable<JobRow>(loader, {.name = "warm_up_jobs", .read = read_jobs, .columns = JobColumns()});
    RegisterSystemTable<JobRow>(loader,
                                {.name = "stoker_warm_up_job",
                                 .read = ReadOneJob,
                                 .columns = JobColumns(),
                                 .arguments = {LogicalType::BIGINT, LogicalType::VARCHAR, LogicalType::VARCHAR}});
}

} // namespace stoker
