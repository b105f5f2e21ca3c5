#pragma once

#include "executor/plugin/http/status_snapshot.hpp"

namespace stoker {

//! The body of `/api/warmup_event_driven_stats`, in Doris's shape.
nlohmann::json EventDrivenStatsJson(const WarmUpStatus &status);

//! What the status page draws. Long lists are cut, keeping what needs attention.
nlohmann::json PageJson(const StatusSnapshot &status, const std::vector<OnNode<TaskStatus>> &running,
                        const std::vector<OnNode<TaskRecord>> &history);

} // namespace stoker
