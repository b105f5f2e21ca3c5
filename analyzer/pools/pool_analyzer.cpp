#include "analyzer/pools/pool_analyzer.hpp"

#include "analyzer/options.hpp"
#include "analyzer/plan.hpp"
#include "analyzer/warmup/group_analyzer.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/tasks/task_definition.hpp"
#include "catalog/views/view_definition.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "catalog/warmup/job_definition.hpp"
#include "common/sql_text.hpp"

namespace stoker {

namespace {

constexpr size_t MAX_POOLS = 1000;
constexpr Duration MIN_TIMEOUT = std::chrono::milliseconds(1);
constexpr Duration MAX_TIMEOUT = std::chrono::days(365);
constexpr uint64_t MIN_MEMORY_BYTES = 1'000'000;

Options PoolOptions(const std::vector<ast::Option> &typed) {
    return {typed,
            {"MAX_CONCURRENCY", "PRIORITY", "TIMEOUT", "COMPUTE_GROUP", "PEAK_HOURS", "PEAK_CONCURRENCY", "MAX_THREADS",
             "MAX_MEMORY", "YIELD_FOR"}};
}

//! `NONE` takes an option away again.
bool IsNone(const ast::Option *option) {
    return option != nullptr && EqualsIgnoringCase(option->value.text, "none");
}

PeakHours ReadPeakHours(const ast::Value &value) {
    try {
        return PeakHours::Parse(value.text);
    } catch (const SqlError &error) {
        throw SqlError(value.span, "{}", error.what());
    }
}

void SetPeak(const Options &options, std::optional<PoolPeak> &peak) {
    const auto *hours = options.Find("PEAK_HOURS");
    const auto concurrency = options.Integer("PEAK_CONCURRENCY", 0, MAX_POOL_SLOTS);
    if (IsNone(hours)) {
        peak.reset();
    } else if (hours) {
        const auto window = ReadPeakHours(hours->value);
        if (!peak && !concurrency) {
            throw SqlError(hours->name.span, "PEAK_HOURS needs PEAK_CONCURRENCY, the limit during those hours");
        }
        peak = PoolPeak{window, peak ? peak->concurrency : 0};
    }
    if (concurrency) {
        if (!peak) {
            throw SqlError(options.Find("PEAK_CONCURRENCY")->name.span,
                           "PEAK_CONCURRENCY needs PEAK_HOURS, such as '09:00-18:00 Europe/Berlin'");
        }
        peak->concurrency = static_cast<uint32_t>(*concurrency);
    }
}

void SetBudget(const Options &options, PoolDefinition &pool) {
    if (const auto *threads = options.Find("MAX_THREADS")) {
        pool.max_threads = IsNone(threads) ? std::nullopt : options.Integer("MAX_THREADS", 1, MAX_POOL_SLOTS);
    }
    if (const auto *memory = options.Find("MAX_MEMORY")) {
        pool.max_memory_bytes = IsNone(memory) ? std::nullopt : options.Size("MAX_MEMORY", MIN_MEMORY_BYTES);
    }
    if (const auto *span = options.Find("YIELD_FOR")) {
        pool.yield_for = IsNone(span) ? std::nullopt : options.Span("YIELD_FOR", MIN_TIMEOUT, MAX_TIMEOUT);
    }
}

PoolDefinition WithOptions(PoolDefinition pool, const Options &options, const CatalogSnapshot &catalog) {
    if (const auto slots = options.Integer("MAX_CONCURRENCY", 0, MAX_POOL_SLOTS)) {
        pool.max_concurrency = static_cast<uint32_t>(*slots);
    }
    if (const auto priority = options.Integer("PRIORITY", -MAX_PRIORITY, MAX_PRIORITY)) {
        pool.priority = static_cast<int32_t>(*priority);
    }
    if (const auto *timeout = options.Find("TIMEOUT")) {
        pool.timeout = IsNone(timeout) ? std::nullopt : options.Span("TIMEOUT", MIN_TIMEOUT, MAX_TIMEOUT);
    }
    if (const auto group = options.Name("COMPUTE_GROUP")) {
        if (IsNone(options.Find("COMPUTE_GROUP")) && !catalog.FindGroup(group->text)) {
            pool.compute_group.reset();
        } else {
            pool.compute_group = ResolveGroup(catalog, group->text, group->span).Key();
        }
    }
    SetPeak(options, pool.peak);
    SetBudget(options, pool);
    return pool;
}

void PlanChange(std::string action, const PoolDefinition &before, PoolDefinition after, Plan &plan) {
    if (after == before) {
        plan.Add(Note{fmt::format("keep {}", Describe(before))});
    } else {
        plan.Add(Put(std::move(action), std::move(after)));
    }
}

std::vector<std::string> UsersOf(const PoolDefinition &pool, const CatalogSnapshot &catalog) {
    std::vector<std::string> users;
    for (const auto &[key, view] : catalog.views) {
        // A view that is being replaced comes back if that fails, and needs its pool then.
        if (EqualsIgnoringCase(view->pool, pool.name) ||
            (view->previous && EqualsIgnoringCase(view->previous->pool, pool.name))) {
            users.push_back("materialized view " + view->table.Display());
        }
    }
    for (const auto &[key, job] : catalog.jobs) {
        if (job->IsLive() && EqualsIgnoringCase(job->pool, pool.name)) {
            users.push_back(fmt::format("warm-up job {}", job->id));
        }
    }
    for (const auto &[key, task] : catalog.tasks) {
        if (EqualsIgnoringCase(task->pool, pool.name)) {
            users.push_back("task " + QuoteNameIfNeeded(task->name));
        }
    }
    return users;
}

void AnalyzeOne(const ast::CreatePool &create, const CatalogSnapshot &catalog, Plan &plan) {
    const auto options = PoolOptions(create.options);
    const auto *existing = catalog.FindPool(create.name.text);
    auto pool = WithOptions({.name = existing ? existing->name : create.name.text}, options, catalog);
    if (!options.Find("MAX_CONCURRENCY")) {
        throw SqlError(create.name.span, "an execution pool needs a limit, such as WITH MAX_CONCURRENCY = 2");
    }
    if (!existing) {
        if (catalog.pools.size() >= MAX_POOLS) {
            throw SqlError(create.name.span, "there are {} execution pools, which is the most. Drop one first",
                           MAX_POOLS);
        }
        plan.Add(Put("create", std::move(pool)));
        return;
    }
    if (create.mode == ast::CreateMode::PLAIN) {
        throw SqlError(create.name.span,
                       "execution pool \"{}\" already exists. Change it with ALTER EXECUTION POOL, or use OR REPLACE",
                       existing->name);
    }
    PlanChange("replace", *existing, create.mode == ast::CreateMode::OR_REPLACE ? pool : *existing, plan);
}

void AnalyzeOne(const ast::AlterPool &alter, const CatalogSnapshot &catalog, Plan &plan) {
    const auto &pool = RequirePool(catalog, alter.name);
    PlanChange("alter", pool, WithOptions(pool, PoolOptions(alter.options), catalog), plan);
}

void AnalyzeOne(const ast::DropPool &drop, const CatalogSnapshot &catalog, Plan &plan) {
    if (drop.if_exists && !catalog.FindPool(drop.name.text)) {
        plan.Add(Note{fmt::format("nothing to drop: no execution pool is named \"{}\"", drop.name.text)});
        return;
    }
    const auto &pool = RequirePool(catalog, drop.name);
    if (IsBuiltInPool(pool.name)) {
        throw SqlError(drop.name.span,
                       "execution pool \"{}\" is built in and cannot be dropped. To hold its work, set "
                       "MAX_CONCURRENCY = 0",
                       pool.name);
    }
    if (const auto users = UsersOf(pool, catalog); !users.empty()) {
        throw SqlError(
            drop.name.span,
            "execution pool \"{}\" is in use by {}. First move or drop its views and tasks, and cancel its jobs",
            pool.name, ListSome(users));
    }
    plan.Add(Erase(pool));
}

} // namespace

void Analyze(const ast::PoolStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit([&](const auto &one) { AnalyzeOne(one, context.catalog, plan); }, statement);
}

std::vector<ResultColumn> ResultColumns(const ast::PoolStatement &) {
    return {};
}

std::string ShowQuery(const ast::ShowPools &) {
    return "SELECT * FROM system.main.execution_pools";
}

std::vector<std::string> CreatePoolsScript(const AnalysisContext &context) {
    const auto built_in = BuiltInPools();
    std::vector<std::string> script;
    for (const auto &[key, pool] : context.catalog.pools) {
        if (std::ranges::find(built_in, *pool) == built_in.end()) {
            script.push_back(fmt::format("CREATE OR REPLACE EXECUTION POOL {} WITH {}", QuoteNameIfNeeded(pool->name),
                                         OptionsSql(*pool)));
        }
    }
    return script;
}

const PoolDefinition &RequirePool(const CatalogSnapshot &catalog, const ast::Name &name) {
    if (const auto *pool = catalog.FindPool(name.text)) {
        return *pool;
    }
    std::vector<std::string> names;
    for (const auto &[key, pool] : catalog.pools) {
        names.push_back(pool->name);
    }
    const auto hint = DidYouMean(name.text, names);
    throw SqlError(name.span, "no execution pool is named \"{}\"{}", name.text,
                   hint.empty() ? ". SHOW EXECUTION POOLS lists them" : hint);
}

void CheckSlots(const PoolDefinition &pool, uint32_t slots, SourceSpan span) {
    if (const auto limit = pool.WidestLimit(); limit > 0 && slots > limit) {
        throw SqlError(span,
                       "SLOTS {} is more than the {} of execution pool \"{}\". Ask for fewer, or raise its "
                       "MAX_CONCURRENCY",
                       slots, limit, pool.name);
    }
}

} // namespace stoker
