#pragma once

namespace stoker {

class Clock;
class Cluster;
class Connections;
class GroupCaches;
class LakeFeed;
class RemoteFeed;
class Scheduler;
class Store;
struct Settings;

//! What the runtime lends to warm-up. All of it outlives the borrower, which may copy the struct.
struct WarmUpServices {
    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Store &store;
    Cluster &cluster;
    LakeFeed &feed;
    RemoteFeed &remote;
    GroupCaches &caches;
    const Settings &settings;
};

} // namespace stoker
