#include "analyzer/run_clauses.hpp"
#include "analyzer/views/schedule_analyzer.hpp"
#include "analyzer/views/view_rules.hpp"

#include <algorithm>

namespace stoker {

namespace {

std::optional<Duration> TargetLagOf(const ast::Trigger &trigger) {
    const auto *on_commit = std::get_if<ast::OnCommit>(&trigger);
    if (!on_commit || !on_commit->target_lag) {
        return std::nullopt;
    }
    const auto &lag = *on_commit->target_lag;
    if (lag.months > 0) {
        throw SqlError(lag.span, "TARGET_LAG needs a fixed length, and months vary. Give it in days");
    }
    if (lag.fixed == Duration::zero()) {
        throw SqlError(lag.span, "TARGET_LAG needs at least 1 SECOND. To follow changes as they happen, use ON COMMIT");
    }
    return lag.fixed;
}

void ApplyTrigger(ViewDefinition &view, const ast::RefreshClause &clause) {
    if (clause.trigger) {
        const auto randomize = view.schedule ? view.schedule->randomize : CalendarSpan{};
        view.schedule = AnalyzeSchedule(*clause.trigger);
        view.on_commit = std::holds_alternative<ast::OnCommit>(*clause.trigger);
        view.target_lag = TargetLagOf(*clause.trigger);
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
    ApplyRunClauses(RunTerms(view), clause, context.catalog);
}

SourceSpan TriggerSpan(const ast::RefreshClause &clause) {
    const auto *on_commit = clause.trigger ? std::get_if<ast::OnCommit>(&*clause.trigger) : nullptr;
    return on_commit ? on_commit->span : clause.span;
}

} // namespace stoker
