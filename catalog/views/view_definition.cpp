#include "catalog/views/view_definition.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace stoker {

NLOHMANN_JSON_SERIALIZE_ENUM(ViewPhase, {{ViewPhase::READY, "ready"},
                                         {ViewPhase::CREATING, "creating"},
                                         {ViewPhase::RENAMING, "renaming"},
                                         {ViewPhase::DROPPING, "dropping"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ViewSwitch, {{ViewSwitch::STARTED, "started"},
                                          {ViewSwitch::PAUSED, "paused"},
                                          {ViewSwitch::STOPPED, "stopped"}})

namespace {

template <class Value>
void WriteOptional(nlohmann::json &json, const char *key, const std::optional<Value> &value) {
    if (value) {
        json[key] = *value;
    }
}

template <class Value>
void ReadOptional(const nlohmann::json &json, const char *key, std::optional<Value> &value) {
    value = json.contains(key) ? std::optional(json.at(key).get<Value>()) : std::nullopt;
}

} // namespace

Duration RetryPolicy::BackoffAfter(int64_t failures) const {
    auto backoff = initial_backoff;
    for (int64_t doubled = 1; doubled < failures && backoff < max_backoff; doubled++) {
        backoff *= 2;
    }
    return std::min(backoff, max_backoff);
}

bool ViewDefinition::IsAtSameStep(const ViewDefinition &other) const {
    return this == &other || (id == other.id && phase == other.phase && table == other.table &&
                              (phase != ViewPhase::RENAMING || previous->table == other.previous->table));
}

std::string TriggerSql(const ViewDefinition &view) {
    if (view.schedule) {
        return view.schedule->ToSql();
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

static void to_json(nlohmann::json &json, const ViewColumn &column) {
    json = {{"name", column.name}, {"type", column.type}};
}

static void from_json(const nlohmann::json &json, ViewColumn &column) {
    json.at("name").get_to(column.name);
    json.at("type").get_to(column.type);
}

void to_json(nlohmann::json &json, const ViewDefinition &view) {
    json = {{"table", view.table},
            {"id", view.id},
            {"query", view.query.text},
            {"columns", view.query.columns},
            {"order_by", view.query.order_by},
            {"search_path", view.query.search_path},
            {"time_zone", view.query.time_zone},
            {"sources", view.sources},
            {"on_commit", view.on_commit},
            {"manual", view.is_manual},
            {"depends_on", view.depends_on},
            {"append", view.append},
            {"start_empty", view.start_empty},
            {"retries", view.retry.retries},
            {"initial_backoff_ms", view.retry.initial_backoff.count()},
            {"max_backoff_ms", view.retry.max_backoff.count()},
            {"pool", view.pool},
            {"slots", view.slots},
            {"priority", view.priority},
            {"switch", view.switch_state},
            {"phase", view.phase},
            {"or_replace", view.or_replace}};
    WriteOptional(json, "target", view.target);
    WriteOptional(json, "comment", view.comment);
    WriteOptional(json, "schedule", view.schedule);
    if (view.previous) {
        json["previous"] = *view.previous;
    }
}

void from_json(const nlohmann::json &json, ViewDefinition &view) {
    json.at("table").get_to(view.table);
    json.at("id").get_to(view.id);
    json.at("query").get_to(view.query.text);
    json.at("columns").get_to(view.query.columns);
    json.at("order_by").get_to(view.query.order_by);
    json.at("search_path").get_to(view.query.search_path);
    json.at("time_zone").get_to(view.query.time_zone);
    json.at("sources").get_to(view.sources);
    json.at("on_commit").get_to(view.on_commit);
    json.at("depends_on").get_to(view.depends_on);
    json.at("append").get_to(view.append);
    json.at("start_empty").get_to(view.start_empty);
    json.at("retries").get_to(view.retry.retries);
    view.retry.initial_backoff = std::chrono::milliseconds(json.at("initial_backoff_ms").get<int64_t>());
    view.retry.max_backoff = std::chrono::milliseconds(json.at("max_backoff_ms").get<int64_t>());
    json.at("pool").get_to(view.pool);
    json.at("slots").get_to(view.slots);
    json.at("priority").get_to(view.priority);
    json.at("switch").get_to(view.switch_state);
    json.at("phase").get_to(view.phase);
    json.at("or_replace").get_to(view.or_replace);
    ReadOptional(json, "target", view.target);
    ReadOptional(json, "comment", view.comment);
    ReadOptional(json, "schedule", view.schedule);
    // Format 1 had no MANUAL, and took TO without a trigger for it.
    view.is_manual = json.value("manual", view.target && !view.schedule && !view.on_commit && view.depends_on.empty());
    view.previous = json.contains("previous")
                        ? std::make_shared<const ViewDefinition>(json.at("previous").get<ViewDefinition>())
                        : nullptr;
}

} // namespace stoker
