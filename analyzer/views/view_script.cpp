#include "analyzer/lookup/lookup_analyzer.hpp"
#include "analyzer/run_clauses.hpp"
#include "analyzer/session_script.hpp"
#include "analyzer/views/view_analyzer.hpp"
#include "analyzer/views/view_rules.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"

#include <fmt/ranges.h>

namespace stoker {

namespace {

using Words = std::vector<std::string>;

std::string Joined(const Words &words, std::string_view separator) {
    return fmt::format("{}", fmt::join(words, separator));
}

//! Without brackets, only the simplest keys parse.
std::string KeysSql(std::string_view clause, const Words &keys) {
    return keys.empty() ? "" : fmt::format("{} BY ({})", clause, Joined(keys, ", "));
}

std::string RefreshSql(const ViewDefinition &view, const CatalogSnapshot &catalog) {
    Words parents;
    for (const auto &parent : view.depends_on) {
        parents.push_back(parent.Display());
    }
    Words parts = {view.method == ViewMethod::AUTO   ? ""
                   : view.method == ViewMethod::FULL ? "FULL"
                                                     : "INCREMENTAL",
                   TriggerSql(view), parents.empty() ? "" : "DEPENDS ON " + Joined(parents, ", "),
                   RunClausesSql(catalog, view.pool, view.slots, view.priority, view.retry),
                   view.append ? "APPEND" : ""};
    std::erase(parts, "");
    if (parts.empty()) {
        return view.target ? "REFRESH AUTO" : "";
    }
    return "REFRESH " + Joined(parts, " ");
}

std::string ColumnsSql(const std::vector<ViewColumn> &columns) {
    Words parts;
    for (const auto &column : columns) {
        parts.push_back(QuoteNameIfNeeded(column.name) + (column.type.empty() ? "" : " " + column.type));
    }
    return parts.empty() ? "" : fmt::format("({})", Joined(parts, ", "));
}

} // namespace

std::string CreateViewSql(const ViewDefinition &stored, const AnalysisContext &context) {
    const auto view = UnderPresentAliases(stored, context);
    const auto *pool = context.catalog.FindPool(view.pool);
    const bool cannot_fill = pool && pool->max_concurrency == 0;
    Words parts = {"CREATE MATERIALIZED VIEW " + view.table.Display(),
                   ColumnsSql(view.query.columns),
                   RefreshSql(view, context.catalog),
                   view.target ? "TO " + view.target->Display() : "",
                   KeysSql("PARTITION", view.partition_by),
                   KeysSql("ORDER", view.query.order_by),
                   view.comment ? "COMMENT " + QuoteString(*view.comment) : "",
                   view.start_empty || cannot_fill ? "EMPTY" : "",
                   "AS " + view.query.text};
    std::erase(parts, "");
    return Joined(parts, " ");
}

std::vector<std::string> CreateViewsScript(const AnalysisContext &context) {
    SessionScript script(context);
    for (const auto &generation : Generations(context.catalog, AllViews(context.catalog))) {
        for (const auto *view : generation) {
            if (view->phase == ViewPhase::DROPPING) {
                continue;
            }
            script.SwitchTo(view->query.search_path, view->query.time_zone, view->query.settings);
            script.Add("CREATE OR REPLACE" + CreateViewSql(*view, context).substr(std::string_view("CREATE").size()));
            if (view->switch_state != ViewSwitch::STARTED) {
                script.Add(fmt::format("SYSTEM {} VIEW {}", view->switch_state == ViewSwitch::PAUSED ? "PAUSE" : "STOP",
                                       PresentName(view->table, context).Display()));
            }
            for (auto &statement : IndexesOfViewScript(view->table, context)) {
                script.Add(std::move(statement));
            }
        }
    }
    return script.Finish();
}

} // namespace stoker
