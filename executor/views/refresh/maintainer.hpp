#pragma once

#include "executor/views/control/refresh_order.hpp"
#include "executor/views/refresh/write_strategies.hpp"

namespace stoker {

//! Makes one refresh incremental where it can and should be, and keeps the state that the next one needs.
//! Each try of the refresh calls Compute, then writes the view's rows, and then calls Finish.
class Maintainer {
public:
    Maintainer(ViewSession &session, const RefreshOrder &order);
    ~Maintainer();

    //! Chooses the method and computes the change, in the transaction that observed. It writes nothing.
    //! It may put a cheaper SELECT of the same rows in `plan`, which is good in that transaction, until Finish.
    void Compute(ViewPlan &plan, const Observation &seen);
    //! Call it next if another transaction is to write. That one then fails if the rows to delete have been renumbered.
    void NoteLayouts();

    //! Whether Patch writes the view's rows. Otherwise the plan's SELECT gives all of them.
    [[nodiscard]] bool Patches() const;
    Written Patch();
    //! Writes or drops the hidden tables, and completes a run state that has its `written_rows`.
    void Finish(RunState &state);

    //! Call it when a try has failed. If it is true, the next try takes a plainer way: an incremental refresh becomes a
    //! full one that builds the state anew, and that becomes one which keeps no state.
    bool FallBack(const std::exception &error);

private:
    class Attempt;
    struct Setback;

    ViewSession &session;
    const RefreshOrder &order;
    std::unique_ptr<Attempt> attempt;
    std::unique_ptr<Setback> setback;
};

} // namespace stoker
