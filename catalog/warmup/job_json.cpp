#include "catalog/warmup/job_definition.hpp"

#include "common/sql_error.hpp"

#include <nlohmann/json.hpp>

namespace stoker {
namespace {

using Json = nlohmann::json;

template <class Enum>
Enum ReadEnum(const Json &json, std::initializer_list<Enum> values) {
    for (const Enum value : values) {
        if (ToString(value) == json.get<std::string>()) {
            return value;
        }
    }
    throw SqlError("a stored warm-up job has the unknown value {}", json.dump());
}

TimePoint ReadTime(const Json &json) {
    return TimePoint(Duration(json.get<int64_t>()));
}

template <class Value>
void WriteIfSet(Json &json, const char *key, const std::optional<Value> &value) {
    if (value) {
        json[key] = *value;
    }
}

template <class Value>
void ReadIfSet(const Json &json, const char *key, std::optional<Value> &value) {
    value = json.contains(key) ? std::optional(json.at(key).get<Value>()) : std::nullopt;
}

} // namespace

static void to_json(Json &json, const JobTable &item) {
    json = {{"table", item.table}, {"partition", Json::object()}};
    for (const auto &[key, value] : item.partition) {
        json["partition"][key] = value ? Json(*value) : Json();
    }
}

static void from_json(const Json &json, JobTable &item) {
    json.at("table").get_to(item.table);
    for (const auto &[key, value] : json.at("partition").items()) {
        item.partition[key] = value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
    }
}

static void to_json(Json &json, const JobLake &lake) {
    json = {{"id", lake.id}, {"alias", lake.alias}, {"snapshot_id", lake.snapshot_id}, {"required", lake.required}};
}

static void from_json(const Json &json, JobLake &lake) {
    json.at("id").get_to(lake.id);
    json.at("alias").get_to(lake.alias);
    json.at("snapshot_id").get_to(lake.snapshot_id);
    json.at("required").get_to(lake.required);
}

static void to_json(Json &json, const JobEnd &end) {
    json = {{"state", ToString(end.state)}, {"time_us", end.time.time_since_epoch().count()},
            {"message", end.message},       {"finished_files", end.finished_files},
            {"all_files", end.all_files},   {"skipped_bytes", end.skipped_bytes}};
    if (end.started_at) {
        json["started_at_us"] = end.started_at->time_since_epoch().count();
    }
}

static void from_json(const Json &json, JobEnd &end) {
    end.state = ReadEnum(json.at("state"), {JobState::FINISHED, JobState::FAILED, JobState::CANCELLED});
    end.time = ReadTime(json.at("time_us"));
    json.at("message").get_to(end.message);
    json.at("finished_files").get_to(end.finished_files);
    json.at("all_files").get_to(end.all_files);
    json.at("skipped_bytes").get_to(end.skipped_bytes);
    if (json.contains("started_at_us")) {
        end.started_at = ReadTime(json.at("started_at_us"));
    }
}

void to_json(Json &json, const JobDefinition &job) {
    json = {{"id", job.id},
            {"target", job.target},
            {"tables", job.tables},
            {"mode", ToString(job.mode)},
            {"interval_us", job.interval.count()},
            {"backfill", job.backfill},
            {"force", job.force},
            {"pool", job.pool},
            {"created_at_us", job.created_at.time_since_epoch().count()},
            {"lakes", job.lakes}};
    WriteIfSet(json, "source", job.source);
    WriteIfSet(json, "filter", job.filter);
    WriteIfSet(json, "max_bytes_per_second", job.max_bytes_per_second);
    WriteIfSet(json, "owner", job.owner);
    WriteIfSet(json, "end", job.end);
}

void from_json(const Json &json, JobDefinition &job) {
    json.at("id").get_to(job.id);
    json.at("target").get_to(job.target);
    json.at("tables").get_to(job.tables);
    job.mode = ReadEnum(json.at("mode"), {SyncMode::ONCE, SyncMode::PERIODIC, SyncMode::EVENT_DRIVEN});
    job.interval = Duration(json.at("interval_us").get<int64_t>());
    json.at("backfill").get_to(job.backfill);
    json.at("force").get_to(job.force);
    json.at("pool").get_to(job.pool);
    job.created_at = ReadTime(json.at("created_at_us"));
    json.at("lakes").get_to(job.lakes);
    ReadIfSet(json, "source", job.source);
    ReadIfSet(json, "filter", job.filter);
    ReadIfSet(json, "max_bytes_per_second", job.max_bytes_per_second);
    ReadIfSet(json, "owner", job.owner);
    ReadIfSet(json, "end", job.end);
}

} // namespace stoker
