#include "executor/views/control/view_messages.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stoker {

std::string NoWorkerReason(const std::string &pool) {
    return fmt::format("no live worker can hold execution pool \"{}\". Run stoker serve, or SET stoker_role = 'worker'",
                       pool);
}

void to_json(nlohmann::json &json, const ViewReport &report) {
    json = {{"state", report.state ? nlohmann::json(*report.state) : nlohmann::json()},
            {"activity", report.activity},
            {"waiting_for", report.waiting_for},
            {"exception", report.exception},
            {"retry", report.retry},
            {"skips", report.skips},
            {"failures", report.failures},
            {"last_refresh_time", TimeToJson(report.last_refresh_time)},
            {"next_refresh_time", TimeToJson(report.next_refresh_time)},
            {"due_since", TimeToJson(report.due_since)},
            {"has_work", report.has_work},
            {"progress", report.progress}};
}

void from_json(const nlohmann::json &json, ViewReport &report) {
    const auto &state = json.at("state");
    report = {state.is_null() ? std::nullopt : std::optional(state.get<RunState>()),
              json.at("activity"),
              json.at("waiting_for"),
              json.at("exception"),
              json.at("retry"),
              json.at("skips"),
              json.at("failures"),
              TimeFromJson(json.at("last_refresh_time")),
              TimeFromJson(json.at("next_refresh_time")),
              TimeFromJson(json.at("due_since")),
              json.at("has_work"),
              json.at("progress")};
}

void to_json(nlohmann::json &json, const ViewRequest &request) {
    json = {{"token", request.token},
            {"kind", request.kind},
            {"view_id", request.view_id},
            {"pool", request.pool},
            {"catalog_version", request.catalog_version},
            {"force", request.force}};
}

void from_json(const nlohmann::json &json, ViewRequest &request) {
    request = {json.at("token"),           json.at("kind"), json.at("view_id"), json.at("pool"),
               json.at("catalog_version"), json.at("force")};
}

void to_json(nlohmann::json &json, const ViewAnswer &answer) {
    json = {{"error", answer.error},
            {"skipped", answer.skipped},
            {"written_rows", answer.written_rows},
            {"duration_ms", answer.duration_ms}};
}

void from_json(const nlohmann::json &json, ViewAnswer &answer) {
    answer = {json.at("error"), json.at("skipped"), json.at("written_rows"), json.at("duration_ms")};
}

} // namespace stoker
