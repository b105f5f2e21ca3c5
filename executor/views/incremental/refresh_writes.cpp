#include "executor/views/incremental/refresh_writes.hpp"

#include <list>

namespace stoker::incremental {

namespace {

Relation WholeView(Deltas &deltas, const Relation &root) {
    return Keep(deltas.Present(root->As<Stored>() ? root->Input() : root), root->columns);
}

} // namespace

RefreshWrites ComputeInFull(Runner &runner, const MaintenancePlan &plan, const std::vector<TableHistory> &histories) {
    RefreshWrites writes;
    Deltas deltas(runner, StartFromNow(runner, plan, histories, writes.state));
    for (const auto &stored : plan.hidden) {
        writes.hidden.push_back(WholeWrite(deltas.Rebuild(stored), {}));
    }
    writes.view.whole = plan.hidden.empty() ? nullptr : WholeView(deltas, plan.root);
    return writes;
}

RefreshWrites ComputeIncrementally(Runner &runner, const MaintenancePlan &plan, SourceDeltas &sources,
                                   const Storage &storage, MaintenanceState state) {
    RefreshWrites writes;
    Deltas deltas(runner, sources.Read(state));
    std::list<StoredRows> hidden;
    for (size_t i = 0; i < plan.hidden.size(); i++) {
        const auto &kept = state.hidden.at(i);
        auto &rows = hidden.emplace_back(runner, *storage.hidden.at(i), deltas.StateColumns(plan.hidden[i]), kept.rows);
        deltas.Advance(plan.hidden[i], rows);
        writes.hidden.push_back(PlanWrite(runner, rows, kept));
    }
    if (!storage.view || (IsSorted(plan.root) && plan.order.empty())) {
        writes.view.whole = WholeView(deltas, plan.root);
    } else {
        StoredRows view(runner, *storage.view, plan.root->columns, state.view.rows);
        if (plan.root->As<Stored>()) {
            deltas.Advance(plan.root, view);
        } else {
            view.Change(deltas.SettledChange(plan.root));
        }
        writes.view = plan.order.empty() || !view.HasChanged()
                          ? PlanWrite(runner, view, state.view)
                          : WholeWrite(runner.Materialize(Make(Sort{plan.order}, {view.After()})), state.view);
    }
    writes.state = std::move(state);
    return writes;
}

} // namespace stoker::incremental
