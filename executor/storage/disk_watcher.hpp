#pragma once

#include "executor/storage/disk_budget.hpp"

#include <thread>

namespace stoker {

//! Makes the budget's tenants give way while others fill the disk under `path`. It looks once a second, and more often
//! as the disk nears its last tenth.
class DiskWatcher {
public:
    //! `first` runs once, on the watcher's thread, and destruction waits for it.
    DiskWatcher(DiskBudget &budget, std::filesystem::path path, std::function<void()> first);

private:
    std::jthread thread;
};

} // namespace stoker
