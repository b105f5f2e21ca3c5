#pragma once

#include "common/time.hpp"

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

//! Which table a lake's name stood for, and a snapshot that the refresh saw.
struct LakeRead {
    int64_t table_id = 0;
    int64_t snapshot = 0;
};

//! How far a parent had come.
struct ParentMark {
    int64_t run = 0;
    TimePoint served;
};

//! What a view's rows stand for. It is written in the transaction that writes them.
struct RunState {
    static constexpr int FORMAT = 1;

    int64_t view_id = 0;
    //! Counts the refreshes that wrote. A writer that has a stale count cannot commit.
    int64_t run = 0;
    //! No slot up to this time is due. For AFTER it is the end of the last refresh.
    TimePoint served;
    //! The trigger that `served` was counted by.
    std::string trigger;

    std::optional<TimePoint> last_success_time;
    Duration last_success_duration{0};
    int64_t written_rows = 0;

    //! Of the query, and of what it meant.
    uint64_t digest = 0;
    //! By the table's key.
    std::map<std::string, LakeRead> lake_reads;
    //! Of the views in DEPENDS ON, by id.
    std::map<int64_t, ParentMark> parents;
    //! The tokens of the requests that the last refresh served, so that a worker which takes over does not repeat them.
    std::vector<std::string> requests;
};

void to_json(nlohmann::json &json, const RunState &state);
//! Throws SqlError for a newer format.
void from_json(const nlohmann::json &json, RunState &state);

//! Microseconds since 1970, or null.
nlohmann::json TimeToJson(const std::optional<TimePoint> &time);
std::optional<TimePoint> TimeFromJson(const nlohmann::json &json);

} // namespace stoker
