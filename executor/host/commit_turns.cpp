#include "executor/host/commit_turns.hpp"

namespace stoker {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

//! A write that has run for longer loses less by a lost race than it has taken already.
constexpr auto SHORT_WRITE = 100ms;
constexpr auto WRITERS_PATIENCE = 200ms;
constexpr auto COMMITS_PATIENCE = 1s;

} // namespace

//! The write that ends does this itself. A commit that had to wake first would find the next write begun.
void CommitTurns::PassTurnOn(Lake &lake) {
    if (!lake.commits.empty() && (lake.writes.empty() || lake.writes.back() + SHORT_WRITE <= SteadyClock::now())) {
        lake.commits.front() = true;
    }
}

CommitTurns::Turn CommitTurns::BeginWrite(const std::string &name) {
    Lock lock(mutex);
    auto &lake = lakes[name];
    const auto write = lake.writes.insert(lake.writes.end(), SteadyClock::now());
    changed.wait_for(lock, WRITERS_PATIENCE, [&] { return lake.commits.empty() || !lake.commits.front(); });
    *write = SteadyClock::now();
    return {&lake, [self = shared_from_this(), write](Lake *ending) {
                const Lock end_lock(self->mutex);
                ending->writes.erase(write);
                PassTurnOn(*ending);
                self->changed.notify_all();
            }};
}

CommitTurns::Turn CommitTurns::BeginCommit(const std::string &name) {
    Lock lock(mutex);
    auto &lake = lakes[name];
    const auto commit = lake.commits.insert(lake.commits.end(), false);
    changed.wait_for(lock, COMMITS_PATIENCE, [&] { return commit == lake.commits.begin(); });
    if (commit == lake.commits.begin()) {
        PassTurnOn(lake);
        changed.wait_for(lock, SHORT_WRITE, [&] { return *commit; });
        *commit = true;
    }
    return {&lake, [self = shared_from_this(), commit](Lake *ending) {
                const Lock end_lock(self->mutex);
                ending->commits.erase(commit);
                self->changed.notify_all();
            }};
}

} // namespace stoker
