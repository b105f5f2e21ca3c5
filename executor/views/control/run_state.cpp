#include "executor/views/control/run_state.hpp"

#include "common/sql_error.hpp"

#include <nlohmann/json.hpp>

namespace stoker {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LakeRead, table_id, snapshot)

static void to_json(nlohmann::json &json, const ParentMark &mark) {
    json = {{"run", mark.run}, {"served", TimeToJson(mark.served)}};
}

static void from_json(const nlohmann::json &json, ParentMark &mark) {
    mark = {json.at("run"), TimeFromJson(json.at("served")).value()};
}

nlohmann::json TimeToJson(const std::optional<TimePoint> &time) {
    return time ? nlohmann::json(time->time_since_epoch().count()) : nlohmann::json();
}

std::optional<TimePoint> TimeFromJson(const nlohmann::json &json) {
    return json.is_null() ? std::nullopt : std::optional(TimePoint(Duration(json.get<int64_t>())));
}

void to_json(nlohmann::json &json, const RunState &state) {
    json["format"] = RunState::FORMAT;
    json["view_id"] = state.view_id;
    json["run"] = state.run;
    json["served"] = TimeToJson(state.served);
    json["trigger"] = state.trigger;
    json["last_success_time"] = TimeToJson(state.last_success_time);
    json["last_success_duration_us"] = state.last_success_duration.count();
    json["written_rows"] = state.written_rows;
    json["digest"] = state.digest;
    json["lake_reads"] = state.lake_reads;
    json["parents"] = state.parents;
    json["requests"] = state.requests;
}

void from_json(const nlohmann::json &json, RunState &state) {
    if (const int format = json.at("format"); format > RunState::FORMAT) {
        throw SqlError("the view's run state has format {}, and this Stoker reads up to {}. Upgrade Stoker", format,
                       RunState::FORMAT);
    }
    json.at("view_id").get_to(state.view_id);
    json.at("run").get_to(state.run);
    state.served = TimeFromJson(json.at("served")).value();
    json.at("trigger").get_to(state.trigger);
    state.last_success_time = TimeFromJson(json.at("last_success_time"));
    state.last_success_duration = Duration(json.at("last_success_duration_us").get<int64_t>());
    json.at("written_rows").get_to(state.written_rows);
    json.at("digest").get_to(state.digest);
    json.at("lake_reads").get_to(state.lake_reads);
    json.at("parents").get_to(state.parents);
    json.at("requests").get_to(state.requests);
}

} // namespace stoker
