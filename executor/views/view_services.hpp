#pragma once

namespace stoker {

class Clock;
class Cluster;
class Connections;
class Databases;
class LakeFeed;
class Scheduler;
class Sources;
class Store;

//! What the runtime lends to the views. All of it outlives the borrower, which may copy the struct.
struct ViewServices {
    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Databases &databases;
    Store &store;
    Cluster &cluster;
    LakeFeed &feed;
    Sources &sources;
};

} // namespace stoker
