#pragma once

#include "executor/host/settings.hpp"

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

class Clock;

struct RuntimeOptions {
    std::shared_ptr<Clock> clock;
    std::shared_ptr<Settings> settings;
    //! stoker_store. Empty for the database that Stoker was loaded into.
    std::string store;
    //! stoker_role. Unset means a worker with a private store, and a client with a shared one.
    std::optional<bool> is_worker;
    //! stoker_cache_directory. Empty for the default.
    std::string cache_directory;
    //! The groups that this process's sessions are in, as they named them.
    std::vector<std::string> groups;
    //! Ready once this database's previous runtime has let go of its work and directories. May be empty.
    std::shared_future<void> predecessor_gone;
    //! The node id that this process had before a setting restarted its runtime. May be empty.
    std::string former_node;
};

} // namespace stoker
