#include "executor/views/control/view_status.hpp"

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

} // namespace stoker
