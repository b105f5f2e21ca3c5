#include "executor/views/control/view_status.hpp"

#include "catalog/views/view_definition.hpp"
#include "executor/views/control/view_messages.hpp"

#include <fmt/format.h>
namespace stoker {

std::string_view ToString(ViewActivity activity) {
    switch (activity) {
    case ViewActivity::SCHEDULED:
        return "Scheduled";
    case ViewActivity::QUEUED:
        return "Queued";
    case ViewActivity::RUNNING:
        return "Running";
    case ViewActivity::DISABLED:
        return "Disabled";
    case ViewActivity::WAITING_FOR_DEPENDENCIES:
        return "WaitingForDependencies";
    case ViewActivity::MISSING_DEPENDENCIES:
        return "MissingDependencies";
    case ViewActivity::WAITING_FOR_DATABASE:
        return "WaitingForDatabase";
    case ViewActivity::WAITING_FOR_WORKER:
        return "WaitingForWorker";
    case ViewActivity::UNSCHEDULED:
        return "Unscheduled";
    }
    return {};
}

ViewStatus StatusOf(const ViewDefinition &view, const ViewReport &report, TimePoint now) {
    ViewStatus status{view.table, view.target, view.pool, view.FollowsParents() ? "DEPENDS ON" : TriggerSql(view)};
    status.id = view.id;
    status.activity = report.activity;
    status.waiting_for = report.activity == ViewActivity::WAITING_FOR_WORKER
                             ? fmt::format("no live worker holds execution pool \"{}\"", view.pool)
                             : report.waiting_for;
    status.last_refresh_time = report.last_refresh_time;
    status.next_refresh_time = report.next_refresh_time;
    status.staleness = std::max(now - report.due_since.value_or(now), Duration::zero());
    status.target_lag = view.target_lag;
    status.exception = report.exception;
    status.retry = report.retry;
    status.skips = report.skips;
    status.failures = report.failures;
    if (report.activity == ViewActivity::RUNNING) {
        status.progress = report.progress;
    }
    if (const auto &state = report.state; state && state->last_success_time) {
        status.last_success_time = state->last_success_time;
        status.last_success_duration = state->last_success_duration;
        status.written_rows = state->written_rows;
        status.read_rows = state->method.empty() ? std::nullopt : std::optional(state->read_rows);
        status.method = state->method;
        status.method_reason = state->method_reason;
        status.refreshes = state->run;
    }
    return status;
}

} // namespace stoker
