#include "analyzer/warmup/warm_up_analyzer.hpp"

#include "analyzer/options.hpp"
#include "analyzer/plan.hpp"
#include "analyzer/pools/pool_analyzer.hpp"
#include "analyzer/warmup/group_analyzer.hpp"
#include "analyzer/warmup/job_rules.hpp"
#include "analyzer/warmup/job_tables.hpp"
#include "analyzer/warmup/lake_inventory.hpp"
#include "analyzer/warmup/virtual_group_analyzer.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/overloaded.hpp"
#include "common/sql_text.hpp"

namespace stoker {
namespace {

constexpr int64_t MAX_INTERVAL_SECONDS = int64_t{366} * 24 * 60 * 60;
constexpr uint64_t MIN_BYTES_PER_SECOND = 1000;

void ReadProperties(const ast::CreateWarmUpJob &statement, const CatalogSnapshot &catalog, JobDefinition &job) {
    const Options properties(
        statement.properties,
        {"sync_mode", "sync_event", "sync_interval_sec", "backfill", "max_bandwidth", "execution_pool"}, "property");
    const auto mode = properties.Choice("sync_mode", {"once", "periodic", "event_driven"});
    if (mode == "periodic") {
        job.mode = SyncMode::PERIODIC;
    } else if (mode == "event_driven") {
        job.mode = SyncMode::EVENT_DRIVEN;
    }
    const auto only_for = [&](std::string_view name, SyncMode needed) {
        const ast::Option *property = properties.Find(name);
        if (property && job.mode != needed) {
            throw SqlError(property->name.span, R"("{}" applies only with "sync_mode" = "{}")", name,
                           FoldCase(ToString(needed)));
        }
        return property;
    };
    if (const auto *event = only_for("sync_event", SyncMode::EVENT_DRIVEN)) {
        ReadChoice("sync_event", event->value, {"load"});
    }
    if (const auto *backfill = only_for("backfill", SyncMode::EVENT_DRIVEN)) {
        job.backfill = ReadBoolean("backfill", backfill->value);
    }
    if (const auto *interval = only_for("sync_interval_sec", SyncMode::PERIODIC)) {
        job.interval = std::chrono::seconds(ReadInteger("sync_interval_sec", interval->value, 1, MAX_INTERVAL_SECONDS));
    }
    job.max_bytes_per_second = properties.SizePerSecond("max_bandwidth", MIN_BYTES_PER_SECOND);
    if (const auto pool = properties.Name("execution_pool")) {
        job.pool = RequirePool(catalog, *pool).Key();
    }
}

std::string ResolveEnd(const ast::Name &name, const CatalogSnapshot &catalog) {
    const GroupDefinition &group = ResolveGroup(catalog, name.text, name.span);
    if (group.members) {
        throw SqlError(name.span, R"("{}" is a virtual compute group, which no job can name. Name its member "{}")",
                       group.name, group.members->active);
    }
    return group.Key();
}

void ResolveEnds(const ast::CreateWarmUpJob &statement, const CatalogSnapshot &catalog, JobDefinition &job) {
    job.target = ResolveEnd(statement.target, catalog);
    if (!statement.source) {
        return;
    }
    job.source = ResolveEnd(*statement.source, catalog);
    if (job.source == job.target) {
        throw SqlError(statement.source->span,
                       "the source and the target are the same compute group. To count every writer, leave out WITH "
                       "COMPUTE GROUP");
    }
    const GroupDefinition *owner = VirtualGroupOf(catalog, job.target);
    if (owner && owner->members->Has(*job.source)) {
        throw SqlError(statement.source->span,
                       R"("{}" and "{}" are both in virtual compute group "{}", which manages the jobs between them)",
                       *job.source, job.target, owner->name);
    }
}

//! The newest, which is the live one if there is one.
const JobDefinition *FindNamedJob(const CatalogSnapshot &catalog, std::string_view name) {
    const JobDefinition *found = nullptr;
    for (const auto &[key, job] : catalog.jobs) {
        found = job->name && EqualsIgnoringCase(*job->name, name) ? job.get() : found;
    }
    return found;
}

//! The live job that stands for `job`, if the statement allows one. Any other clash is an error.
const JobDefinition *FindTwin(const ast::CreateWarmUpJob &statement, const JobDefinition &job,
                              const CatalogSnapshot &catalog, const JobDefinition *namesake) {
    if (namesake && (statement.if_not_exists || (statement.or_replace && ClausesSql(*namesake) == ClausesSql(job) &&
                                                 namesake->tables == job.tables))) {
        return namesake;
    }
    if (namesake && !statement.or_replace) {
        throw SqlError(statement.name->span,
                       "warm-up job {} has this name. To replace it, write WARM UP OR REPLACE JOB", namesake->id);
    }
    for (const auto &[key, other] : catalog.jobs) {
        const Clash clash = other.get() == namesake ? Clash::NONE : ClashBetween(job, *other);
        if (clash == Clash::DUPLICATE && statement.if_not_exists && !job.name) {
            return other.get();
        }
        if (clash == Clash::DUPLICATE && job.name) {
            throw SqlError(statement.target.span,
                           "this is a duplicate of warm-up job {0}. First run CANCEL WARM UP JOB WHERE id = {0}",
                           other->id);
        }
        if (clash == Clash::DUPLICATE) {
            throw SqlError(statement.target.span,
                           "this is a duplicate of warm-up job {}. Cancel that job first, or write WARM UP IF NOT "
                           "EXISTS",
                           other->id);
        }
        if (clash == Clash::CONFLICT) {
            throw SqlError(statement.target.span,
                           "this conflicts with warm-up job {0}, which follows loads between the same groups for {1}. "
                           "To replace it, first run CANCEL WARM UP JOB WHERE id = {0}",
                           other->id, other->filter ? "the tables " + other->filter->ToString() : "every table");
        }
    }
    return nullptr;
}

void Create(const ast::CreateWarmUpJob &statement, const AnalysisContext &context, Plan &plan) {
    JobDefinition job{.force = statement.force};
    ResolveEnds(statement, context.catalog, job);
    ReadProperties(statement, context.catalog, job);
    ResolveJobTables(statement, context, job);
    if (job.CopiesHotFiles() && !job.source) {
        throw SqlError(statement.target.span,
                       "this job has nothing to warm. Add WITH TABLE, ON TABLES or WITH COMPUTE GROUP, or make it "
                       "event-driven");
    }
    const JobDefinition *namesake = nullptr;
    if (statement.name) {
        job.name = statement.name->text;
        namesake = FindNamedJob(context.catalog, *job.name);
        namesake = namesake && namesake->IsLive() ? namesake : nullptr;
    }
    if (const JobDefinition *twin = FindTwin(statement, job, context.catalog, namesake)) {
        plan.Add(Note{"keep " + Describe(*twin)});
        plan.Add(ReturnRow{{std::to_string(twin->id)}});
        return;
    }
    CheckJobTables(statement, job, context, plan);
    if (namesake) {
        CancelJob(*namesake, fmt::format("replaced by job {}", context.catalog.last_job_id + 1), context, plan);
    }
    AddJobs({std::move(job)}, context, plan);
    plan.Add(ReturnRow{{std::to_string(context.catalog.last_job_id + 1)}});
}

void Select(const ast::WarmUpSelect &statement, const AnalysisContext &context, Plan &plan) {
    const ast::SqlText &query = statement.query;
    WarmSelection step{SessionGroupKey(context), ResolveLakeTable(statement.table, context), query.text};
    if (const auto mistake = context.environment.lakes.CheckScan(query.text, context.session)) {
        const size_t offset = std::min(query.span.begin + mistake->offset, query.span.end - 1);
        throw SqlError(SourceSpan{offset, offset + 1}, "{}", mistake->message);
    }
    plan.Add(WarmUpStep(std::move(step)));
}

void Cancel(const ast::CancelWarmUpJob &statement, const AnalysisContext &context, Plan &plan) {
    const JobDefinition &job = ResolveJob(context.catalog, statement.id);
    if (job.end) {
        throw SqlError(statement.id.span, "warm-up job {} has already ended: it is {}", job.id,
                       ToString(job.end->state));
    }
    if (job.owner) {
        throw SqlError(statement.id.span,
                       R"(warm-up job {} is managed by virtual compute group "{}". Dropping that group cancels it)",
                       job.id, *job.owner);
    }
    CancelJob(job, "user cancel", context, plan);
}

} // namespace

const JobDefinition &ResolveJob(const CatalogSnapshot &catalog, const ast::JobId &wanted) {
    const auto id = wanted.value;
    if (const auto *job = wanted.name ? FindNamedJob(catalog, *wanted.name) : nullptr) {
        return *job;
    }
    if (const auto *job = catalog.jobs.Find(JobDefinition::KeyOf(id))) {
        return **job;
    }
    SqlError error =
        wanted.name ? SqlError("no warm-up job is named {}. system.warm_up_jobs lists them", QuoteString(*wanted.name))
        : id >= 1 && id <= catalog.last_job_id
            ? SqlError("warm-up job {} ended long ago, and is no longer kept", id)
            : SqlError("no warm-up job has the id {}. SHOW WARM UP JOB lists them", id);
    if (wanted.span.end > 0) {
        error.span = wanted.span;
    }
    throw SqlError(error);
}

void Analyze(const ast::WarmUpStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit(Overloaded{
                   [&](const ast::CreateWarmUpJob &create) { Create(create, context, plan); },
                   [&](const ast::CancelWarmUpJob &cancel) { Cancel(cancel, context, plan); },
                   [&](const ast::WarmUpSelect &select) { Select(select, context, plan); },
                   [&](const ast::WaitWarmUpJob &wait) {
                       WaitForJobs step;
                       if (wait.id) {
                           step.id = ResolveJob(context.catalog, *wait.id).id;
                       }
                       plan.Add(WarmUpStep(step));
                   },
               },
               statement);
}

std::vector<ResultColumn> ResultColumns(const ast::WarmUpStatement &statement) {
    if (std::holds_alternative<ast::CreateWarmUpJob>(statement)) {
        return {{"JobId", "BIGINT"}};
    }
    if (std::holds_alternative<ast::WarmUpSelect>(statement)) {
        return {{"rows", "BIGINT"},
                {"scanned_bytes", "BIGINT"},
                {"already_cached_bytes", "BIGINT"},
                {"fetched_bytes", "BIGINT"},
                {"stored_bytes", "BIGINT"}};
    }
    return {};
}

std::string ShowQuery(const ast::ShowWarmUpJobs &show) {
    return fmt::format(
        R"(SELECT job_id AS "JobId", coalesce(src_compute_group, '') AS "SrcComputeGroup",
    dst_compute_group AS "DstComputeGroup", status AS "Status", type AS "Type", sync_mode AS "SyncMode",
    strftime(create_time, {0}) AS "CreateTime", strftime(start_time, {0}) AS "StartTime",
    finish_batch AS "FinishBatch", all_batch AS "AllBatch", strftime(finish_time, {0}) AS "FinishTime",
    coalesce(err_msg, '') AS "ErrMsg", coalesce("tables", '') AS "Tables", coalesce(table_filter, '') AS "TableFilter",
    coalesce(matched_tables, '') AS "MatchedTables", coalesce(sync_stats, '') AS "SyncStats"
FROM {1} ORDER BY job_id DESC)",
        "'%Y-%m-%d %H:%M:%S.%g'",
        show.id ? fmt::format("stoker_warm_up_job({}, {}, current_setting('TimeZone'))", show.id->value,
                              show.id->name ? QuoteString(*show.id->name) : "NULL")
                : "system.main.warm_up_jobs");
}

std::vector<std::string> CreateJobsScript(const AnalysisContext &context) {
    std::vector<std::string> script;
    for (const auto &[key, stored] : context.catalog.jobs) {
        if (!stored->IsLive() || stored->owner) {
            continue;
        }
        JobDefinition job = *stored;
        for (auto &item : job.tables) {
            if (const auto lake = context.environment.tables.FindDatabase(item.table.database_id)) {
                item.table.database = lake->alias;
            }
        }
        script.push_back(fmt::format("WARM UP {} {}",
                                     job.name ? "OR REPLACE JOB " + QuoteNameIfNeeded(*job.name) : "IF NOT EXISTS",
                                     ClausesSql(job)));
    }
    return script;
}

} // namespace stoker
