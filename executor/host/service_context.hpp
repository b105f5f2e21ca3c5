#pragma once

#include <filesystem>

namespace stoker {

class Clock;
class Cluster;
class Connections;
class Databases;
class GroupCaches;
class LakeFeed;
class Scheduler;
class Store;
struct Settings;

//! What the runtime lends to each service. All of it outlives the services, and a service may copy the struct.
//! A service's constructor runs no SQL: it may be called while DuckDB holds its list of connections locked.
struct ServiceContext {
    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Databases &databases;
    Store &store;
    Cluster &cluster;
    LakeFeed &feed;
    GroupCaches &caches;
    const Settings &settings;
    //! For lookup files. It may not exist yet, and other processes may share it. Empty when DuckDB forbids local files.
    std::filesystem::path scratch_directory;
};

} // namespace stoker
