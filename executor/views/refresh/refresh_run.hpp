#pragma once

#include "executor/views/control/refresh_order.hpp"
#include "executor/views/refresh/live_progress.hpp"
#include "executor/views/refresh/maintainer.hpp"
#include "executor/views/refresh/stand_ins.hpp"
#include "executor/views/refresh/write_strategies.hpp"

namespace stoker {

struct RefreshJob : RefreshOrder {
    LiveProgress progress;
};

//! The steps that a refresh and a view's first build share: plan, observe, write by some method, and settle.
class RefreshRun {
public:
    RefreshRun(const ViewServices &services, RefreshJob &job, BackgroundConnection &connection,
               const std::stop_token &stop);
    RefreshRun(const RefreshRun &) = delete;
    ~RefreshRun();

    //! Plans, and calls `choose`. Unless that says to skip, it writes the rows and calls `record`, which stores the run
    //! state and says whether to commit. All of it is repeated if it loses a race, or meets a lost file.
    void Run(const std::function<RefreshMethod()> &choose, const std::function<bool()> &record);

    // Run's own steps, for a caller that has a transaction open.
    //! False if the query no longer reads the tables that the definition lists.
    bool Plan();
    //! Whether it could not read its parents' stored rows without combining two versions of a table.
    bool NeedsStandIns() { return !FindAncestorsBehind(session).empty(); }
    //! Chooses between an incremental refresh and a full one. Call it in the transaction that observed.
    void Compute() { maintainer.Compute(plan, seen); }
    void Write(RefreshMethod method);
    //! Once the rows have been committed.
    void Settle();

    //! Fills `seen`, and puts it in the result's state.
    void Observe(const RunState &last);
    [[nodiscard]] ViewShape Shape() const;
    //! Dates the result's state as that of a refresh which succeeded.
    void NoteSuccess();

    ViewSession session;
    const ViewDefinition &view;
    ViewPlan plan;
    Observation seen;
    RefreshResult result;
    //! These are set once a try has failed on a file that is gone.
    bool has_lost_rows = false;
    bool has_lost_state = false;

private:
    bool TryOnce(const std::function<RefreshMethod()> &choose, const std::function<bool()> &record);
    bool FindLostFiles();
    void RecordSources();
    void RecordNewTable();
    void ComputeStandIns();
    void NoteArrival(bool has_new_rows);

    const ViewServices &services;
    RefreshJob &job;
    const TimePoint started_at;
    const Duration started_uptime;
    std::vector<TableRef> sources;
    std::vector<std::string> after_commit;
    std::optional<StandIns> stand_ins;
    Maintainer maintainer{session, job};
};

} // namespace stoker
