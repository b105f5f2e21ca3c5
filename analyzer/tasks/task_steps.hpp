#pragma once

#include <cstdint>
#include <string>

namespace stoker {

//! Waits for a run that began after the task's `request`th EXECUTE TASK, and returns its outcome.
struct AwaitTask {
    std::string name;
    int64_t task_id = 0;
    int64_t request = 0;
};

std::string Describe(const AwaitTask &step);

} // namespace stoker
