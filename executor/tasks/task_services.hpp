#pragma once

namespace stoker {

class Clock;
class Cluster;
class Connections;
class Databases;
class Scheduler;
class Store;

//! What the runtime lends to the tasks. All of it outlives the borrower.
struct TaskServices {
    Clock &clock;
    Scheduler &scheduler;
    Connections &connections;
    Databases &databases;
    Store &store;
    Cluster &cluster;
};

} // namespace stoker
