#pragma once

#include <filesystem>

namespace stoker {

class Clock;
class Cluster;
class Connections;
class Databases;
class LakeFeed;
class Scheduler;
class Store;

//! What the runtime lends to the lookup indexes. All of it outlives the borrower, which may copy the struct.
struct LookupServices {
    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Databases &databases;
    Store &store;
    Cluster &cluster;
    LakeFeed &feed;
    //! For lookup files. It may not exist yet, and other processes may share it. Empty when DuckDB forbids local files.
    std::filesystem::path scratch_directory;
};

} // namespace stoker
