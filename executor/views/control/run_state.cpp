#include "executor/views/control/run_state.hpp"

#include "catalog/table_ref.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/views/control/run_state_json.hpp"

namespace stoker {
namespace {

//! Format 1 kept, by each table's key, its id and a snapshot no later than the one that was read.
void ReadFormat1(const Json &json, const TableRef &storage, RunState &state) {
    const auto own_prefix = QuoteName(storage.database_id) + ".";
    for (const auto &[key, read] : json.at("lake_reads").items()) {
        state.reads[key.starts_with(own_prefix) ? key.substr(own_prefix.size()) : key] = {
            .table_id = FromJson<int64_t>(read.at("table_id")), .snapshot = FromJson<int64_t>(read.at("snapshot"))};
    }
}

} // namespace

std::optional<TimePoint> UnseenSince(const RunState &parent, const RunState &child) {
    const auto seen = child.parent_runs.find(parent.view_id);
    return seen == child.parent_runs.end() ? std::nullopt : parent.arrivals.FirstAfter(seen->second);
}

std::string ReadKey(const TableRef &table, const TableRef &storage) {
    const auto key = table.Key();
    return table.database_id == storage.database_id ? key.substr(QuoteName(table.database_id).size() + 1) : key;
}

std::string EncodeRunState(const RunState &state) {
    auto json = ToJson(state);
    json["format"] = RunState::FORMAT;
    return DumpJson(json);
}

RunState DecodeRunState(const std::string &text, const TableRef &storage) {
    auto json = Json::parse(text);
    const auto format = FromJson<int>(json.at("format"));
    if (format > RunState::FORMAT) {
        throw SqlError("the view's run state has format {}, and this Stoker reads up to {}. Upgrade Stoker", format,
                       RunState::FORMAT);
    }
    json.erase("format");
    auto state = FromJson<RunState>(json);
    if (format == 1) {
        state.unknown = {};
        ReadFormat1(json, storage, state);
    }
    return state;
}

} // namespace stoker
