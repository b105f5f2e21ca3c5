#include "analyzer/options.hpp"
#include "analyzer/pools/pool_analyzer.hpp"
#include "analyzer/views/schedule_analyzer.hpp"
#include "analyzer/views/view_rules.hpp"
#include "catalog/pools/pool_definition.hpp"

#include <algorithm>

namespace stoker {

namespace {

constexpr int64_t MAX_RETRIES = 1'000'000;
constexpr int64_t MAX_BACKOFF_MS = std::chrono::milliseconds(std::chrono::days(1)).count();

void ApplyTrigger(ViewDefinition &view, const ast::RefreshClause &clause) {
    if (clause.trigger) {
        const auto randomize = view.schedule ? view.schedule->randomize : CalendarSpan{};
        view.schedule = AnalyzeSchedule(*clause.trigger);
        view.on_commit = std::holds_alternative<ast::OnCommit>(*clause.trigger);
        view.is_manual = std::holds_alternative<ast::Manual>(*clause.trigger);
        if (view.schedule) {
            view.schedule->randomize = randomize;
        }
    }
    if (clause.randomize_for) {
        if (!view.schedule) {
            throw SqlError(clause.randomize_for->span, "RANDOMIZE FOR needs a schedule. Add EVERY or AFTER");
        }
        view.schedule->randomize = ToCalendarSpan(*clause.randomize_for);
    }
}

void ApplyParents(ViewDefinition &view, const std::vector<ast::QualifiedName> &names, const AnalysisContext &context) {
    view.depends_on.clear();
    for (const auto &name : names) {
        const auto &parent = RequireReadyView(name, context).table;
        if (std::ranges::find(view.depends_on, parent) != view.depends_on.end()) {
            throw SqlError(name.span, "DEPENDS ON names {} twice", PresentName(parent, context).Display());
        }
        view.depends_on.push_back(parent);
    }
}

void ApplyPool(ViewDefinition &view, const ast::PoolClause &clause, const AnalysisContext &context) {
    const auto &pool = RequirePool(context.catalog, clause.name);
    view.pool = pool.name;
    if (clause.slots) {
        view.slots = static_cast<uint32_t>(ReadInteger("SLOTS", *clause.slots, 1, MAX_POOL_SLOTS));
    }
    if (clause.priority) {
        view.priority = static_cast<int32_t>(ReadInteger("PRIORITY", *clause.priority, -MAX_PRIORITY, MAX_PRIORITY));
    }
    CheckSlots(pool, view.slots, clause.slots ? clause.slots->span : clause.name.span);
}

void ApplySettings(RetryPolicy &retry, const std::vector<ast::Option> &settings) {
    const Options options(
        settings, {"refresh_retries", "refresh_retry_initial_backoff_ms", "refresh_retry_max_backoff_ms"}, "setting");
    const auto backoff = [&](std::string_view name, std::chrono::milliseconds unchanged) {
        return std::chrono::milliseconds(options.Integer(name, 1, MAX_BACKOFF_MS).value_or(unchanged.count()));
    };
    retry.retries = options.Integer("refresh_retries", RetryPolicy::UNLIMITED, MAX_RETRIES).value_or(retry.retries);
    retry.initial_backoff = backoff("refresh_retry_initial_backoff_ms", retry.initial_backoff);
    retry.max_backoff = backoff("refresh_retry_max_backoff_ms", retry.max_backoff);
}

} // namespace

void ApplyRefreshClause(ViewDefinition &view, const ast::RefreshClause &clause, const AnalysisContext &context) {
    ApplyTrigger(view, clause);
    if (clause.method) {
        using enum ast::Method::Kind;
        const auto kind = clause.method->kind;
        view.method = kind == FULL          ? ViewMethod::FULL
                      : kind == INCREMENTAL ? ViewMethod::INCREMENTAL
                                            : ViewMethod::AUTO;
    }
    if (!clause.depends_on.empty()) {
        ApplyParents(view, clause.depends_on, context);
    }
    if (clause.pool) {
        ApplyPool(view, *clause.pool, context);
    }
    ApplySettings(view.retry, clause.settings);
}

SourceSpan TriggerSpan(const ast::RefreshClause &clause) {
    const auto *on_commit = clause.trigger ? std::get_if<ast::OnCommit>(&*clause.trigger) : nullptr;
    return on_commit ? on_commit->span : clause.span;
}

} // namespace stoker
