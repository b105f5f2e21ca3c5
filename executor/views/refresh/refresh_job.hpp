#pragma once

#include "catalog/views/view_definition.hpp"
#include "executor/views/control/run_state.hpp"
#include "executor/views/view_services.hpp"

#include <functional>
#include <mutex>
#include <stop_token>

namespace stoker {

//! What has become of a view's sources in DuckDB databases since its last refresh. Only this process can know.
enum class LocalSources { UNCHANGED, CHANGED, UNKNOWN };

//! Lets other threads ask how far a refresh has come.
class LiveProgress {
public:
    void Follow(std::function<double()> new_source);
    //! From 0 to 1.
    [[nodiscard]] double Fraction() const;

private:
    mutable std::mutex mutex;
    std::function<double()> source;
};

struct RefreshJob {
    std::shared_ptr<const ViewDefinition> view;
    //! The last state, already moved on to the slot, parents and requests that this refresh serves.
    RunState state;
    LocalSources local_sources = LocalSources::UNKNOWN;
    bool force = false;
    //! Nothing but a commit asks for it, so that it is needless if no source has changed, whatever the query calls.
    bool only_if_changed = false;
    bool serves_slot = false;
    LiveProgress progress;
};

enum class RefreshOutcome {
    WRITTEN,
    SKIPPED,
    //! Another process refreshed the view first, and the state is that process's.
    OVERTAKEN,
};

struct RefreshResult {
    RefreshOutcome outcome = RefreshOutcome::SKIPPED;
    RunState state;
};

//! Writes the view's rows and its run state in one transaction.
RefreshResult RefreshView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);
//! Several in one transaction, for views that are stored in one DuckDB database and read no lake. It writes nothing,
//! and returns nothing, if anything stands in the way of one of them.
std::vector<RefreshResult> RefreshTogether(const ViewServices &services, const std::vector<RefreshJob *> &jobs,
                                           const std::stop_token &stop);
//! As RefreshView, for a view that is being created, making its table first. It does nothing if that is done already.
RefreshResult BuildView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop);

} // namespace stoker
