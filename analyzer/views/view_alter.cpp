#include "analyzer/plan.hpp"
#include "analyzer/views/view_method.hpp"
#include "analyzer/views/view_rules.hpp"
#include "catalog/views/view_graph.hpp"

#include <algorithm>

namespace stoker {

void AnalyzeAlterRefresh(const ast::AlterViewRefresh &alter, const AnalysisContext &context, Plan &plan) {
    if (alter.if_exists && NoteIfMissing(alter.name, context, plan)) {
        return;
    }
    const auto &existing = RequireReadyView(alter.name, context);
    if (alter.refresh.append && !existing.append) {
        throw SqlError(*alter.refresh.append, "ALTER cannot make a view APPEND. Use CREATE OR REPLACE");
    }
    auto view = UnderPresentAliases(existing, context);
    ApplyRefreshClause(view, alter.refresh, context);
    if (view.on_commit && !existing.on_commit) {
        BindSources(view, nullptr, TriggerSpan(alter.refresh), context);
    }
    RequireNoCycle(view, alter.name.span, context);
    const auto rules =
        alter.refresh.method ? CheckMethod(view, alter.refresh.method->span, context) : std::vector<std::string>();
    AddAlter(std::move(view), existing, context, plan);
    AddNotes(rules, plan);
}

void AnalyzeAlterQuery(const ast::AlterViewQuery &alter, const AnalysisContext &context, Plan &plan) {
    if (alter.if_exists && NoteIfMissing(alter.name, context, plan)) {
        return;
    }
    const auto &existing = RequireReadyView(alter.name, context);
    auto view = UnderPresentAliases(existing, context);
    SetQuery(view, alter.query, context);
    const auto bound = BindSources(view, &alter.query, alter.query.span, context);
    RequirePlainColumnList(view, bound, alter.query.span);
    RequireNoCycle(view, alter.name.span, context);
    const auto rules = CheckMethod(view, alter.query.span, context);
    AddAlter(std::move(view), existing, context, plan);
    plan.Add(Note{DescribeSources(bound, existing.append)});
    AddNotes(rules, plan);
}

void AnalyzeRenameView(const ast::RenameView &rename, const AnalysisContext &context, Plan &plan) {
    if (rename.if_exists && NoteIfMissing(rename.name, context, plan)) {
        return;
    }
    const auto &existing = RequireReadyView(rename.name, context);
    RequireWritable(existing.table, rename.name.span, context);
    RequireWritable(existing.Storage(), rename.name.span, context);
    auto view = UnderPresentAliases(existing, context);
    view.table.name = rename.new_name.text;
    RequireFreeName(view.table, rename.new_name.span, context);
    view.phase = ViewPhase::RENAMING;
    view.previous = *context.catalog.views.Find(existing.Key());

    // A query follows the name that it reads, but DEPENDS ON follows the view.
    std::vector<CatalogChange> changes = {Erase(existing)};
    changes.front().action = "rename";
    std::vector<ViewDefinition> followers;
    for (const auto *child : ChildrenOf(context.catalog, existing)) {
        auto altered = *child;
        std::ranges::replace(altered.depends_on, existing.table, view.table);
        if (altered != *child) {
            Revise(altered, context);
            changes.push_back(Put("alter", followers.emplace_back(std::move(altered))));
        }
    }
    auto renamed = context.catalog;
    for (auto &change : changes) {
        renamed.Apply(change);
        plan.Add(std::move(change));
    }
    RequireNoCycle(view, rename.new_name.span, {renamed, context.session, context.environment, context.now});
    plan.Add(Put("as", view));
    plan.Add(ViewStep(FinishViewChange{ViewChange::RENAME, view.table, view.id}));
    for (const auto &child : followers) {
        AddFollowUp(child, child.comment, plan);
    }
}

void AnalyzeCommentOnView(const ast::CommentOnView &comment, const AnalysisContext &context, Plan &plan) {
    const auto &existing = RequireReadyView(comment.name, context);
    RequireWritable(existing.table, comment.name.span, context);
    auto view = UnderPresentAliases(existing, context);
    view.comment = comment.comment;
    AddAlter(std::move(view), existing, context, plan);
}

} // namespace stoker
