#pragma once

namespace stoker {

class Clock;
class Cluster;
class Scheduler;

//! What the runtime lends to the reports on pools. All of it outlives the borrower, which may copy the struct.
struct PoolServices {
    Clock &clock;
    Scheduler &scheduler;
    Cluster &cluster;
};

} // namespace stoker
