#include "analyzer/plan.hpp"
#include "analyzer/views/view_rules.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "parser/printer.hpp"

#include <set>

namespace stoker {

namespace {

void CheckEngine(const ast::Name &engine) {
    const auto name = FoldCase(engine.text);
    for (const auto *kind : {"replacing", "summing", "aggregating", "collapsing", "coalescing", "graphite"}) {
        if (name.find(kind) != std::string::npos) {
            throw SqlError(engine.span,
                           "the engine {} merges rows, and a view here holds exactly its query's rows. Leave ENGINE "
                           "out, and use GROUP BY or DISTINCT ON in the query",
                           engine.text);
        }
    }
}

std::vector<ViewColumn> AnalyzeColumns(const std::vector<ast::ViewColumn> &typed) {
    std::vector<ViewColumn> columns;
    std::set<std::string> names;
    for (const auto &column : typed) {
        if (!names.insert(FoldCase(column.name.text)).second) {
            throw SqlError(column.name.span, "the column {} is listed twice", QuoteName(column.name.text));
        }
        columns.push_back({column.name.text, column.type ? column.type->text : ""});
    }
    return columns;
}

TableRef AnalyzeTarget(const ast::QualifiedName &name, const ViewDefinition &view, const AnalysisContext &context) {
    auto &tables = context.environment.tables;
    const auto target = tables.FindTable(name.parts);
    if (!target) {
        const auto suggestion = tables.SuggestTable(name.parts);
        throw SqlError(name.span, "no table is named {}{}", Print(name),
                       suggestion.empty() ? ". Create the TO table first" : suggestion);
    }
    if (target->is_view || context.catalog.FindView(target->ref)) {
        throw SqlError(name.span, "{} is a view. TO needs a plain table", target->ref.Display());
    }
    RequireWritable(target->ref, name.span, context);
    for (const auto &key : context.catalog.view_links.Writers(target->ref.Key())) {
        const auto &writer = *ViewByKey(context.catalog, key);
        if (!view.append && !writer.append && key != view.Key()) {
            throw SqlError(name.span, "{} already replaces the rows of {}. Use APPEND, or another table",
                           PresentName(writer.table, context).Display(), target->ref.Display());
        }
    }
    return target->ref;
}

TableRef PlaceView(const ast::QualifiedName &name, const AnalysisContext &context) {
    try {
        return context.environment.tables.PlaceTable(name.parts);
    } catch (SqlError &error) {
        error.span = name.span;
        throw;
    }
}

//! All but its id, its phase and its sources.
ViewDefinition Define(const ast::CreateView &create, const TableRef &table, const AnalysisContext &context) {
    ViewDefinition view;
    view.table = table;
    view.pool = DEFAULT_POOL;
    view.comment = create.comment;
    view.start_empty = create.empty.has_value();
    if (create.engine) {
        CheckEngine(*create.engine);
    }
    if (create.refresh) {
        view.append = create.refresh->append.has_value();
        ApplyRefreshClause(view, *create.refresh, context);
    }
    if (create.populate && !view.schedule && !view.is_manual && view.depends_on.empty()) {
        view.on_commit = true;
    }
    if (create.target) {
        view.target = AnalyzeTarget(*create.target, view, context);
        // ClickHouse adds each insert's rows to the table, so a pasted statement must not empty it.
        if (!create.refresh) {
            throw SqlError(create.target->span,
                           "each refresh would replace all the rows of {}. If that is meant, add REFRESH ON COMMIT or "
                           "REFRESH MANUAL. To keep its rows, add APPEND to that clause",
                           view.target->Display());
        }
    }
    SetQuery(view, create.query, context);
    view.query.columns = AnalyzeColumns(create.columns);
    for (const auto &key : create.order_by) {
        view.query.order_by.push_back(key.text);
    }
    return view;
}

//! Unlike that of any earlier view of the name, even one that another store defined in the same lake.
int64_t NewId(const TableRef &table, const AnalysisContext &context) {
    const auto seed =
        fmt::format("{} {} {}", table.Key(), context.now.time_since_epoch().count(), context.catalog.version);
    return static_cast<int64_t>(std::hash<std::string>{}(seed) >> 1);
}

bool HoldsSameRows(const ViewDefinition &left, const ViewDefinition &right) {
    return std::tie(left.query, left.sources, left.target, left.append, left.comment) ==
           std::tie(right.query, right.sources, right.target, right.append, right.comment);
}

void AddBuild(const ViewDefinition &view, const AnalysisContext &context, Plan &plan) {
    const auto change = view.start_empty ? ViewChange::CREATE_EMPTY : ViewChange::CREATE;
    plan.Add(ViewStep(FinishViewChange{change, PresentName(view.table, context), view.id, view.pool}));
}

//! For a view that is the same but for when and where it refreshes. Returns false if it must be built again.
bool AlterInPlace(ViewDefinition view, const ViewDefinition &existing, const AnalysisContext &context, Plan &plan) {
    const auto present = UnderPresentAliases(existing, context);
    if (!HoldsSameRows(view, present)) {
        return false;
    }
    std::tie(view.id, view.start_empty, view.phase, view.or_replace, view.previous) =
        std::tie(existing.id, existing.start_empty, existing.phase, existing.or_replace, existing.previous);
    // Another process that runs the same script may be creating it now.
    if (view == present && existing.phase == ViewPhase::CREATING) {
        AddBuild(existing, context, plan);
        return true;
    }
    const auto &table = view.table;
    if (existing.phase != ViewPhase::READY ||
        !context.environment.tables.FindTable({table.database, table.schema, table.name})) {
        return false;
    }
    if (view == present) {
        plan.Add(Note{fmt::format("materialized view {} is already so defined", table.Display())});
    } else {
        plan.Add(Put("alter", std::move(view)));
    }
    return true;
}

void CheckReplaceable(const ViewDefinition &existing, const ViewDefinition &view, SourceSpan span,
                      const AnalysisContext &context) {
    RequireReady(existing, span, context);
    if (existing.target.has_value() != view.target.has_value() ||
        existing.Storage().database_id != view.Storage().database_id) {
        throw SqlError(span, "OR REPLACE cannot add or remove TO, or move it to another database. Drop {} first",
                       view.table.Display());
    }
}

} // namespace

void AnalyzeCreateView(const ast::CreateView &create, const AnalysisContext &context, Plan &plan) {
    const auto table = PlaceView(create.name, context);
    const auto *existing = context.catalog.FindView(table);
    const bool or_replace = create.mode == ast::CreateMode::OR_REPLACE;
    if (existing && create.mode == ast::CreateMode::IF_NOT_EXISTS) {
        if (existing->phase == ViewPhase::CREATING) {
            AddBuild(*existing, context, plan);
        } else {
            RequireReady(*existing, create.name.span, context);
            plan.Add(Note{fmt::format("materialized view {} already exists", table.Display())});
        }
        return;
    }
    // OR REPLACE may take over the table of a view whose definition is lost. Only building can tell if it is one.
    if (or_replace) {
        RequireNoRenameFrom(table, create.name.span, context);
    } else {
        RequireFreeName(table, create.name.span, context);
    }

    auto view = Define(create, table, context);
    const auto trigger_span = create.refresh && create.refresh->trigger
                                  ? TriggerSpan(*create.refresh)
                                  : SourceSpan(create.populate.value_or(create.name.span));
    auto sources = BindSources(view, &create.query, trigger_span, context);
    RequireNoCycle(view, create.name.span, context);
    if (existing) {
        view.switch_state = existing->switch_state;
        if (AlterInPlace(view, *existing, context, plan)) {
            return;
        }
        CheckReplaceable(*existing, view, create.name.span, context);
        view.previous = *context.catalog.views.Find(table.Key());
    }
    RequireWritable(table, create.name.span, context);

    view.id = NewId(table, context);
    view.phase = ViewPhase::CREATING;
    view.or_replace = or_replace;
    plan.Add(Put(existing ? "replace" : "create", view));
    plan.Add(Note{std::move(sources)});
    AddBuild(view, context, plan);
}

} // namespace stoker
