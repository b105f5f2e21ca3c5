#include "executor/scheduler/task.hpp"

namespace stoker {

std::string_view ToString(TaskOutcome outcome) {
    switch (outcome) {
    case TaskOutcome::SUCCESS:
        return "success";
    case TaskOutcome::SKIPPED:
        return "skipped";
    case TaskOutcome::FAILED:
        return "failed";
    case TaskOutcome::CANCELLED:
        return "cancelled";
    }
    return {};
}

} // namespace stoker
