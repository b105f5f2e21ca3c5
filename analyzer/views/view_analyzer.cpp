#include "analyzer/views/view_analyzer.hpp"

#include "analyzer/plan.hpp"
#include "analyzer/views/view_method.hpp"
#include "analyzer/views/view_rules.hpp"
#include "analyzer/views/view_takeover.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/overloaded.hpp"
#include "parser/printer.hpp"

namespace stoker {

namespace {

void AddParentRefreshes(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context, Plan &plan) {
    auto catalog = context.catalog;
    std::map<std::string, StoredView> unscheduled;
    for (auto &stored : context.environment.lake_views.Unscheduled(context.catalog, "")) {
        catalog.Apply(Put({}, *stored.definition));
        const auto key = stored.definition->Key();
        unscheduled.emplace(key, std::move(stored));
    }
    for (const auto &generation : Generations(catalog, ParentsOf(catalog, view))) {
        for (const auto *parent : generation) {
            if (const auto stored = unscheduled.find(parent->Key()); stored != unscheduled.end()) {
                const auto &runnable = RequireRunnable(stored->second, span);
                RequireWritable(runnable.Storage(), span, context);
                plan.Add(ViewStep(RefreshUnscheduledView{std::make_shared<ViewDefinition>(runnable), false, true}));
            } else {
                RequireReady(*parent, span, context);
                plan.Add(ViewStep(RequestRefresh{PresentName(parent->table, context), false, true, true}));
            }
        }
    }
}

//! The rest of such a transaction would read the old rows of a view that it has been told is fresh.
void RequireNotYetRead(const ViewDefinition &view, const ast::RefreshView &refresh, const AnalysisContext &context) {
    const auto database = PresentName(view.Storage(), context).database;
    if (!context.explain && std::ranges::count(context.session.read_databases, database) > 0) {
        throw SqlError(
            refresh.name.span,
            "this transaction has read {}, and would go on seeing the view's old rows. Run: COMMIT; {}; BEGIN",
            database, Print(ast::Statement{false, ast::ViewStatement(refresh)}));
    }
}

void AnalyzeRefresh(const ast::RefreshView &refresh, const AnalysisContext &context, Plan &plan) {
    if (const auto stored = FindUnscheduled(refresh.name, context)) {
        const auto &view = RequireRunnable(*stored, refresh.name.span);
        RequireWritable(view.Storage(), refresh.name.span, context);
        RequireNotYetRead(view, refresh, context);
        if (refresh.cascade) {
            AddParentRefreshes(view, refresh.name.span, context, plan);
        }
        plan.Add(ViewStep(RefreshUnscheduledView{std::make_shared<ViewDefinition>(view), refresh.force}));
        return;
    }
    const auto &view = RequireReadyView(refresh.name, context);
    RequireNotYetRead(view, refresh, context);
    if (refresh.cascade) {
        AddParentRefreshes(view, refresh.name.span, context, plan);
    }
    plan.Add(ViewStep(RequestRefresh{PresentName(view.table, context), refresh.force, true}));
    if (context.explain && !refresh.force) {
        AddNotes(DescribeMethod(UnderPresentAliases(view, context), context), plan);
    }
}

void SetSwitch(const Views &views, ViewSwitch position, const std::string &action, Plan &plan) {
    for (const auto *view : views) {
        if (view->switch_state != position) {
            auto switched = *view;
            switched.switch_state = position;
            plan.Add(Put(action, std::move(switched)));
        }
    }
}

//! Leaves out those of read-only lakes, which no process could refresh through this attachment.
void TakeOverAll(const AnalysisContext &context, Plan &plan) {
    auto views = context.environment.lake_views.Unscheduled(context.catalog, "");
    std::erase_if(views, [&](const StoredView &stored) {
        const auto lake = context.environment.tables.FindDatabase(stored.definition->table.database_id);
        return !lake || lake->read_only;
    });
    AddTakeovers(views, {0, 1}, context, plan);
}

void AnalyzeControl(const ast::ControlView &control, const AnalysisContext &context, Plan &plan) {
    if (control.command == ast::ViewCommand::START) {
        if (!control.name) {
            TakeOverAll(context, plan);
        } else if (const auto stored = FindUnscheduled(*control.name, context)) {
            AddTakeovers({*stored}, control.name->span, context, plan);
            return;
        }
    }
    const auto *view = control.name ? &RequireReadyView(*control.name, context) : nullptr;
    const auto name = view ? std::optional(PresentName(view->table, context)) : std::nullopt;
    const auto views = [&] { return view ? Views{view} : AllViews(context.catalog); };
    switch (control.command) {
    case ast::ViewCommand::REFRESH:
        plan.Add(ViewStep(RequestRefresh{name.value(), false, false}));
        break;
    case ast::ViewCommand::CANCEL:
        plan.Add(ViewStep(CancelRefresh{name.value()}));
        break;
    case ast::ViewCommand::WAIT:
        plan.Add(ViewStep(WaitForViews{name}));
        break;
    case ast::ViewCommand::STOP:
        SetSwitch(views(), ViewSwitch::STOPPED, "stop", plan);
        break;
    case ast::ViewCommand::PAUSE:
        SetSwitch(views(), ViewSwitch::PAUSED, "pause", plan);
        break;
    case ast::ViewCommand::START:
        SetSwitch(views(), ViewSwitch::STARTED, "start", plan);
        break;
    }
}

} // namespace

void Analyze(const ast::ViewStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit(Overloaded{
                   [&](const ast::CreateView &create) { AnalyzeCreateView(create, context, plan); },
                   [&](const ast::AlterViewRefresh &alter) { AnalyzeAlterRefresh(alter, context, plan); },
                   [&](const ast::AlterViewQuery &alter) { AnalyzeAlterQuery(alter, context, plan); },
                   [&](const ast::RenameView &rename) { AnalyzeRenameView(rename, context, plan); },
                   [&](const ast::CommentOnView &comment) { AnalyzeCommentOnView(comment, context, plan); },
                   [&](const ast::DropView &drop) { AnalyzeDropView(drop, context, plan); },
                   [&](const ast::RefreshView &refresh) { AnalyzeRefresh(refresh, context, plan); },
                   [&](const ast::ControlView &control) { AnalyzeControl(control, context, plan); },
                   [&](const ast::ShowCreateView &show) {
                       const auto stored = FindUnscheduled(show.name, context);
                       plan.Add(ReturnRow{
                           {CreateViewSql(stored ? *stored->definition : RequireView(show.name, context), context)}});
                   },
               },
               statement);
}

std::vector<ResultColumn> ResultColumns(const ast::ViewStatement &statement) {
    if (std::holds_alternative<ast::RefreshView>(statement)) {
        return {{"outcome", "VARCHAR"}, {"written_rows", "BIGINT"}, {"duration_ms", "BIGINT"}};
    }
    if (std::holds_alternative<ast::ShowCreateView>(statement)) {
        return {{"statement", "VARCHAR"}};
    }
    return {};
}

std::string ShowQuery(const ast::ShowViews &) {
    return R"(SELECT database, schema, view, "trigger", pool, status, last_success_time, next_refresh_time, exception, lag_ms )"
           "FROM system.main.view_refreshes ORDER BY database, schema, view";
}

} // namespace stoker
