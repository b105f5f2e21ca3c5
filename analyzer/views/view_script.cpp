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

std::string SettingsSql(const RetryPolicy &retry) {
    const RetryPolicy defaults;
    Words settings;
    const auto add = [&](std::string_view name, int64_t value, int64_t default_value) {
        if (value != default_value) {
            settings.push_back(fmt::format("{} = {}", name, value));
        }
    };
    add("refresh_retries", retry.retries, defaults.retries);
    add("refresh_retry_initial_backoff_ms", retry.initial_backoff.count(), defaults.initial_backoff.count());
    add("refresh_retry_max_backoff_ms", retry.max_backoff.count(), defaults.max_backoff.count());
    return settings.empty() ? "" : "SETTINGS " + Joined(settings, ", ");
}

std::string RefreshSql(const ViewDefinition &view) {
    Words parents;
    for (const auto &parent : view.depends_on) {
        parents.push_back(parent.Display());
    }
    const bool names_pool = view.pool != DEFAULT_POOL || view.slots != 1 || view.priority != 0;
    Words parts = {view.method == ViewMethod::AUTO   ? ""
                   : view.method == ViewMethod::FULL ? "FULL"
                                                     : "INCREMENTAL",
                   TriggerSql(view),
                   parents.empty() ? "" : "DEPENDS ON " + Joined(parents, ", "),
                   names_pool ? "WITH EXECUTION POOL " + QuoteNameIfNeeded(view.pool) : "",
                   view.slots == 1 ? "" : fmt::format("SLOTS {}", view.slots),
                   view.priority == 0 ? "" : fmt::format("PRIORITY {}", view.priority),
                   SettingsSql(view.retry),
                   view.append ? "APPEND" : ""};
    std::erase(parts, "");
    return parts.empty() ? "" : "REFRESH " + Joined(parts, " ");
}

std::string ColumnsSql(const std::vector<ViewColumn> &columns) {
    Words parts;
    for (const auto &column : columns) {
        parts.push_back(QuoteNameIfNeeded(column.name) + (column.type.empty() ? "" : " " + column.type));
    }
    return parts.empty() ? "" : fmt::format("({})", Joined(parts, ", "));
}

std::string SearchPathSql(const std::vector<SearchPathEntry> &path) {
    Words schemas;
    for (const auto &entry : path) {
        schemas.push_back(QuoteNameIfNeeded(entry.database) + "." + QuoteNameIfNeeded(entry.schema));
    }
    return "SET search_path = " + QuoteString(Joined(schemas, ","));
}

//! Adds the statements that take a session from `current` to `wanted`.
void SwitchSession(SessionInfo &current, const SessionInfo &wanted, Words &script) {
    if (!wanted.search_path.empty() && wanted.search_path != current.search_path) {
        current.search_path = wanted.search_path;
        script.push_back(SearchPathSql(wanted.search_path));
    }
    if (!wanted.time_zone.empty() && wanted.time_zone != current.time_zone) {
        current.time_zone = wanted.time_zone;
        script.push_back("SET TimeZone = " + QuoteString(wanted.time_zone));
    }
    for (const auto &[name, value] : current.settings) {
        if (!wanted.settings.contains(name)) {
            script.push_back("RESET SESSION " + name);
        }
    }
    for (const auto &[name, value] : wanted.settings) {
        if (const auto set = current.settings.find(name); set == current.settings.end() || set->second != value) {
            script.push_back(fmt::format("SET SESSION {} = {}", name, QuoteString(value)));
        }
    }
    current.settings = wanted.settings;
}

SessionInfo SessionOf(const ViewDefinition &view, const AnalysisContext &context) {
    SessionInfo session{{}, view.query.time_zone, {}, view.query.settings};
    for (const auto &schema : view.query.search_path) {
        session.search_path.push_back({PresentName(schema, context).database, schema.schema});
    }
    return session;
}

} // namespace

std::string CreateViewSql(const ViewDefinition &stored, const AnalysisContext &context) {
    const auto view = UnderPresentAliases(stored, context);
    const auto *pool = context.catalog.FindPool(view.pool);
    const bool cannot_fill = pool && pool->max_concurrency == 0;
    Words parts = {"CREATE MATERIALIZED VIEW " + view.table.Display(),
                   ColumnsSql(view.query.columns),
                   RefreshSql(view),
                   view.target ? "TO " + view.target->Display() : "",
                   view.partition_by.empty() ? "" : "PARTITION BY " + Joined(view.partition_by, ", "),
                   view.query.order_by.empty() ? "" : "ORDER BY " + Joined(view.query.order_by, ", "),
                   view.comment ? "COMMENT " + QuoteString(*view.comment) : "",
                   view.start_empty || cannot_fill ? "EMPTY" : "",
                   "AS " + view.query.text};
    std::erase(parts, "");
    return Joined(parts, " ");
}

std::vector<std::string> CreateViewsScript(const AnalysisContext &context) {
    Words script;
    // The script may run in a session unlike this one, so the first view sets everything.
    SessionInfo session{.settings = context.session.settings};
    for (const auto &generation : Generations(context.catalog, AllViews(context.catalog))) {
        for (const auto *view : generation) {
            if (view->phase == ViewPhase::DROPPING) {
                continue;
            }
            SwitchSession(session, SessionOf(*view, context), script);
            script.push_back("CREATE OR REPLACE" +
                             CreateViewSql(*view, context).substr(std::string_view("CREATE").size()));
            if (view->switch_state != ViewSwitch::STARTED) {
                script.push_back(fmt::format("SYSTEM {} VIEW {}",
                                             view->switch_state == ViewSwitch::PAUSED ? "PAUSE" : "STOP",
                                             PresentName(view->table, context).Display()));
            }
        }
    }
    if (!script.empty()) {
        SwitchSession(session, context.session, script);
    }
    return script;
}

} // namespace stoker
