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

Value Count(uint64_t number) {
    return Value::BIGINT(static_cast<int64_t>(number));
}

std::string GroupName(const CatalogSnapshot &catalog, const std::string &key) {
    const GroupDefinition *group = catalog.FindGroup(key);
    return group ? group->name : key;
}

SystemRows ReadGroups(const SystemScan &scan) {
    const auto catalog = scan.runtime.Catalog();
    SystemRows rows;
    for (const auto &status : scan.runtime.WarmUp().Status(scan.stop).groups) {
        const auto &members = status.group->members;
        const auto of_cache = [&](uint64_t number) { return members ? Value() : Count(number); };
        rows.push_back({status.group->name, of_cache(status.group->cache_size_bytes), of_cache(status.cached_bytes),
                        of_cache(status.hit_bytes), of_cache(status.miss_bytes), of_cache(status.warmed_bytes),
                        of_cache(status.evicted_bytes), of_cache(status.corrupt_blocks),
                        members ? Value(GroupName(*catalog, members->active)) : Value(),
                        members ? Value(GroupName(*catalog, members->standby)) : Value(), TextOrNull(status.error)});
    }
    return rows;
}

SystemRows ReadCachedTables(const SystemScan &scan) {
    SystemRows rows;
    for (const auto &status : scan.runtime.WarmUp().CachedTables(scan.stop)) {
        rows.push_back({status.compute_group, status.table.database, status.table.schema, status.table.name,
                        Count(status.total_bytes), Count(status.cached_bytes)});
    }
    return rows;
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

SystemRows JobRows(const SystemScan &scan, std::optional<int64_t> id,
                   const std::function<std::string(const SyncStats &)> &spell_stats) {
    scan.runtime.WarmUp().CatchUp(scan.stop);
    const WarmUpStatus all = scan.runtime.WarmUp().Status(scan.stop);
    const auto catalog = scan.runtime.Catalog();
    const LakeStates lakes = scan.runtime.Services().feed.States();
    if (id) {
        ResolveJob(*catalog, *id, std::nullopt);
    }
    SystemRows rows;
    for (const auto &status : all.jobs) {
        const JobDefinition &job = *status.job;
        if (id && job.id != *id) {
            continue;
        }
        const auto &stats = status.sync_stats;
        rows.push_back(
            {Value::BIGINT(job.id),
             job.source ? Value(GroupName(*catalog, *job.source)) : Value(),
             GroupName(*catalog, job.target),
             std::string(ToString(status.state)),
             std::string(job.Type()),
             SyncModeText(job),
             TimeOrNull(job.created_at),
             TimeOrNull(status.started_at),
             Count(status.finished_files),
             Count(status.all_files),
             TimeOrNull(status.finished_at),
             TextOrNull(status.error),
             TextOrNull(ListedTables(job, lakes)),
             job.filter ? Value(job.filter->ToString()) : Value(),
             TextOrNull(MatchedTables(job, lakes)),
             stats ? Value(spell_stats(*stats)) : Value(),
             IntegerOrNull(status.warm_through_snapshot),
             Count(status.skipped_commits),
             Count(status.skipped_bytes),
             Count(status.pending_bytes),
             stats ? MillisecondsOrNull(std::chrono::ceil<std::chrono::milliseconds>(stats->trigger_gap)) : Value(),
             job.pool,
             job.owner ? Value(GroupName(*catalog, *job.owner)) : Value()});
    }
    return rows;
}

//! Takes the job's id and the reader's time zone.
SystemRows ReadOneJob(const SystemScan &scan) {
    auto connection = scan.runtime.Services().connections.Open(scan.stop);
    const auto local_time = [&](TimePoint time) {
        return connection
            .Query("SELECT strftime(timezone($1::VARCHAR, $2::TIMESTAMPTZ), '%Y-%m-%d %H:%M:%S')",
                   {scan.arguments.at(1), TimeOrNull(time)})
            ->GetValue(0, 0)
            .ToString();
    };
    const Value &id = scan.arguments.at(0);
    return JobRows(scan, id.IsNull() ? 0 : id.GetValue<int64_t>(),
                   [&](const SyncStats &stats) { return WindowedJson(stats, local_time); });
}

std::vector<SystemColumn> JobColumns() {
    return {{"job_id", LogicalType::BIGINT},
            {"src_compute_group", LogicalType::VARCHAR},
            {"dst_compute_group", LogicalType::VARCHAR},
            {"status", LogicalType::VARCHAR},
            {"type", LogicalType::VARCHAR},
            {"sync_mode", LogicalType::VARCHAR},
            {"create_time", LogicalType::TIMESTAMP_TZ},
            {"start_time", LogicalType::TIMESTAMP_TZ},
            {"finish_batch", LogicalType::BIGINT},
            {"all_batch", LogicalType::BIGINT},
            {"finish_time", LogicalType::TIMESTAMP_TZ},
            {"err_msg", LogicalType::VARCHAR},
            {"tables", LogicalType::VARCHAR},
            {"table_filter", LogicalType::VARCHAR},
            {"matched_tables", LogicalType::VARCHAR},
            {"sync_stats", LogicalType::VARCHAR},
            {"warm_through_snapshot", LogicalType::BIGINT},
            {"skipped_commits", LogicalType::BIGINT},
            {"skipped_bytes", LogicalType::BIGINT},
            {"pending_bytes", LogicalType::BIGINT},
            {"trigger_gap_ms", LogicalType::BIGINT},
            {"execution_pool", LogicalType::VARCHAR},
            {"managed_by", LogicalType::VARCHAR}};
}

} // namespace

void RegisterWarmUpTables(duckdb::ExtensionLoader &loader) {
    RegisterSystemTable(loader, "compute_groups",
                        {{"name", LogicalType::VARCHAR},
                         {"cache_size", LogicalType::BIGINT},
                         {"cached_bytes", LogicalType::BIGINT},
                         {"hit_bytes", LogicalType::BIGINT},
                         {"miss_bytes", LogicalType::BIGINT},
                         {"warmed_bytes", LogicalType::BIGINT},
                         {"evicted_bytes", LogicalType::BIGINT},
                         {"corrupt_blocks", LogicalType::BIGINT},
                         {"active", LogicalType::VARCHAR},
                         {"standby", LogicalType::VARCHAR},
                         {"error", LogicalType::VARCHAR}},
                        ReadGroups);
    RegisterSystemTable(loader, "cached_tables",
                        {{"compute_group", LogicalType::VARCHAR},
                         {"database", LogicalType::VARCHAR},
                         {"schema", LogicalType::VARCHAR},
                         {"table_name", LogicalType::VARCHAR},
                         {"total_bytes", LogicalType::BIGINT},
                         {"cached_bytes", LogicalType::BIGINT}},
                        ReadCachedTables);
    RegisterSystemTable(loader, "warm_up_jobs", JobColumns(),
                        [](const SystemScan &scan) { return JobRows(scan, std::nullopt, CompactJson); });
    RegisterSystemFunction(loader, "stoker_warm_up_job", {LogicalType::BIGINT, LogicalType::VARCHAR}, JobColumns(),
                           ReadOneJob);
}

} // namespace stoker
