#include "catalog/views/view_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {

BOOST_DESCRIBE_ENUM(ViewPhase, CREATING, READY, RENAMING, DROPPING)
BOOST_DESCRIBE_ENUM(ViewSwitch, STARTED, PAUSED, STOPPED)
BOOST_DESCRIBE_ENUM(ViewMethod, AUTO, INCREMENTAL, FULL)
BOOST_DESCRIBE_STRUCT(ViewColumn, (), (name, type))

bool ViewDefinition::IsAtSameStep(const ViewDefinition &other) const {
    return this == &other || (id == other.id && phase == other.phase && table == other.table &&
                              (phase != ViewPhase::RENAMING || previous->table == other.previous->table));
}

std::string TriggerSql(const ViewDefinition &view) {
    if (view.schedule) {
        return view.schedule->ToSql();
    }
    if (view.target_lag) {
        return "TARGET_LAG " + FormatSpan(0, *view.target_lag);
    }
    return view.on_commit ? "ON COMMIT" : view.is_manual ? "MANUAL" : "";
}

std::string Describe(const ViewDefinition &view) {
    auto trigger = TriggerSql(view);
    if (trigger.empty() || view.is_manual) {
        trigger = view.FollowsParents() ? "after its parents" : "on request";
    }
    auto text = fmt::format("materialized view {}: {} {} in pool {}", view.table.Display(),
                            view.append ? "append" : "refresh", trigger, QuoteNameIfNeeded(view.pool));
    if (view.target) {
        text += ", to " + view.target->Display();
    }
    return text;
}

std::string DeclaredObstacle(const ViewDefinition &view) {
    if (view.append) {
        return "APPEND adds its query's whole result";
    }
    return view.method == ViewMethod::FULL ? "it is declared FULL" : "";
}

ViewDefinition Ready(ViewDefinition view) {
    view.phase = ViewPhase::READY;
    view.or_replace = view.keeps_rows = false;
    view.previous = nullptr;
    return view;
}

std::set<std::string> LakesOf(const ViewDefinition &view) {
    std::set<std::string> lakes;
    const auto add = [&](const TableRef &table) {
        if (table.IsInLake()) {
            lakes.emplace(LakeIdIn(table.database_id));
        }
    };
    add(view.table);
    add(view.Storage());
    std::ranges::for_each(view.sources, add);
    return lakes;
}

void MapJson(JsonFields &fields, ViewDefinition &view) {
    fields.Required("table", view.table);
    fields("target", view.target);
    fields.Required("id", view.id);
    fields("revised_at", view.revised_at);
    fields.Required("query", view.query.text);
    fields("columns", view.query.columns);
    fields("order_by", view.query.order_by);
    fields("search_path", view.query.search_path);
    fields("time_zone", view.query.time_zone);
    fields("settings", view.query.settings);
    fields("sources", view.sources);
    fields("comment", view.comment);
    fields("partition_by", view.partition_by);
    fields("method", view.method);
    fields("endpoint_digest", view.endpoint_digest);
    fields("schedule", view.schedule);
    fields("on_commit", view.on_commit);
    fields("target_lag_us", view.target_lag);
    fields("depends_on", view.depends_on);
    if (fields.IsReading()) {
        // Format 1 had no MANUAL, and took TO without a trigger for it.
        view.is_manual = view.target && !view.schedule && !view.on_commit && view.depends_on.empty();
    }
    fields("manual", view.is_manual);
    fields.Required("append", view.append);
    fields("start_empty", view.start_empty);
    fields("retries", view.retry.retries);
    fields("initial_backoff_ms", view.retry.initial_backoff);
    fields("max_backoff_ms", view.retry.max_backoff);
    fields.Required("pool", view.pool);
    fields("slots", view.slots);
    fields("priority", view.priority);
    fields("switch", view.switch_state);
    fields("phase", view.phase);
    fields("or_replace", view.or_replace);
    fields("keeps_rows", view.keeps_rows);
    fields("previous", view.previous);
    fields.KeepUnknown(view.unknown);
}

} // namespace stoker
