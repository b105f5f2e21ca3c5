#include "analyzer/views/view_clauses.hpp"

#include "analyzer/views/view_method.hpp"
#include "analyzer/views/view_rules.hpp"
#include "catalog/catalog_snapshot.hpp"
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

} // namespace

TableRef PlaceView(const ast::QualifiedName &name, const AnalysisContext &context) {
    try {
        return context.environment.tables.PlaceTable(name.parts);
    } catch (SqlError &error) {
        error.span = name.span;
        throw;
    }
}

ViewDefinition DefineView(const ast::CreateView &create, const TableRef &table, const AnalysisContext &context) {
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
    ApplyPartitioning(view, create.partition_by);
    return view;
}

} // namespace stoker
