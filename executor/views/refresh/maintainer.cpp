#include "executor/views/refresh/maintainer.hpp"

#include "executor/host/errors.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/incremental/unmaintainable.hpp"
#include "executor/views/refresh/continuity.hpp"
#include "executor/views/refresh/hidden_tables.hpp"

namespace stoker {
namespace {

//! From the least that can go wrong to the most.
enum class Way { PLAIN, WITH_NEW_STATE, INCREMENTAL };

} // namespace

//! What an earlier try of this refresh has run into.
struct Maintainer::Setback {
    Way next_way = Way::PLAIN;
    std::string reason;
};

class Maintainer::Attempt {
public:
    Attempt(ViewSession &session, const RefreshOrder &order, const Observation &seen, const Setback *setback)
        : session(session), order(order), view(session.view), last(order.state), setback(setback), own(seen.own),
          size(SizeOfChange(seen, last)), started(session.services.clock.Uptime()),
          costs(last.maintenance ? last.maintenance->costs : RefreshCosts()),
          old_state(last.maintenance && last.maintenance->state ? &*last.maintenance->state : nullptr) {}

    void Compute(ViewPlan &plan, const Observation &seen) {
        reason = WhyNotToPlan(seen.has_stand_in);
        if (!reason.empty()) {
            return;
        }
        way = Way::WITH_NEW_STATE;
        try {
            ComputeByPlan(PlanViewMaintenance(session.connection, view, plan), seen);
        } catch (const incremental::Unmaintainable &obstacle) {
            way = Way::PLAIN;
            reason = obstacle.what();
        }
        if (way != Way::PLAIN && writes.view.whole) {
            std::vector<std::string> names(plan.bound.columns.size());
            std::ranges::transform(plan.bound.columns, names.begin(), &ColumnInfo::name);
            plan.select = runner->SelectOf(writes.view.whole, names);
        }
    }

    [[nodiscard]] bool Patches() const { return way == Way::INCREMENTAL && !writes.view.whole; }

    void NoteLayouts() {
        for (size_t i = 0; i <= writes.hidden.size(); i++) {
            const bool is_view = i == writes.hidden.size();
            if ((is_view ? writes.view : writes.hidden[i]).DeletesById()) {
                const auto table = is_view ? view.Storage() : HiddenTable(session, i);
                layouts[table.Key()] = LayoutOf(table);
            }
        }
    }

    Written Patch() {
        RequireSameLayout(view.Storage());
        incremental::ApplyPatch(*runner, view.Storage(), writes.view);
        return {writes.view.inserted};
    }

    void Finish(RunState &state) {
        const bool is_incremental = way == Way::INCREMENTAL;
        state.read_rows = is_incremental ? changed_rows_read + runner->ScannedRows() : size.source_rows;
        state.method = is_incremental ? "incremental" : "full";
        state.method_reason = reason;
        writes.state.view = Patches() ? writes.view.after : KeptTable{.rows = state.written_rows};
        if (Patches()) {
            state.written = session.services.sources.OfStorage(view.Storage()).Predict(*own, state.written_rows);
            if (state.written) {
                state.written->row_count = writes.state.view.rows;
            }
        }
        WriteHiddenTables();
        NoteCost();
        const bool is_worth_keeping = way != Way::PLAIN || (DeclaredObstacle(view).empty() && !IsTrivial());
        state.maintenance =
            is_worth_keeping
                ? std::make_shared<Maintenance>(costs, way == Way::PLAIN ? std::nullopt : std::optional(writes.state))
                : nullptr;
    }

    //! The way that it has got as far as trying.
    Way way = Way::PLAIN;

private:
    [[nodiscard]] bool IsAuto() const { return view.method == ViewMethod::AUTO; }
    [[nodiscard]] bool IsTrivial() const { return IsAuto() && costs.IsTrivial(size.source_rows); }

    [[nodiscard]] std::string WhyNotToPlan(bool has_stand_in) const {
        if (auto obstacle = DeclaredObstacle(view); !obstacle.empty()) {
            return obstacle;
        }
        if (has_stand_in) {
            return "it computed a parent that was behind, to read one version of their sources";
        }
        if (setback && setback->next_way == Way::PLAIN) {
            return setback->reason;
        }
        if (view.phase == ViewPhase::CREATING && view.start_empty) {
            return "it was created EMPTY";
        }
        return IsTrivial() ? "its sources are small" : "";
    }

    void ComputeByPlan(const ViewMaintenance &maintenance, const Observation &seen) {
        const auto &plan = maintenance.plan;
        runner.emplace(session.connection);
        const auto histories = HistoriesOf(session, maintenance, seen, last);
        reason = setback ? setback->reason : ObstacleInView(seen, order);
        // Hidden tables can double the cost of a full refresh, so AUTO builds them only if small changes are likely.
        bool is_state_wasted = !setback && (last.run == 0 ? view.schedule.has_value() : !old_state);
        if (reason.empty()) {
            reason = histories.obstacle.empty() ? WhyFullIsCheaper() : histories.obstacle;
            is_state_wasted = !reason.empty();
        }
        if (reason.empty()) {
            way = Way::INCREMENTAL;
            incremental::SourceDeltas sources(*runner, plan, histories.tables);
            size.touched_rows = sources.TouchedRows();
            reason = WhyFullIsCheaper();
            is_state_wasted = !reason.empty();
            if (reason.empty() && CarryOn(maintenance, sources)) {
                return;
            }
        }
        way = is_state_wasted && IsAuto() && !plan.hidden.empty() ? Way::PLAIN : Way::WITH_NEW_STATE;
        if (way == Way::WITH_NEW_STATE) {
            writes = incremental::ComputeInFull(*runner, plan, histories.tables);
        }
    }

    [[nodiscard]] std::string WhyFullIsCheaper() const {
        return IsAuto() ? costs.WhyFullIsCheaper(size).value_or("") : "";
    }

    //! False, with a reason, if there is no state to carry on from.
    bool CarryOn(const ViewMaintenance &maintenance, incremental::SourceDeltas &sources) {
        if (!old_state || old_state->fingerprint != maintenance.plan.fingerprint) {
            reason = old_state ? "its plan has changed" : "it had no state to start from";
            return false;
        }
        const auto storage = FindStorage(session, maintenance, last);
        if (!storage) {
            reason = "its hidden tables have been written by something else";
            return false;
        }
        reason = IsAuto() ? "it was expected to cost less" : "it is declared INCREMENTAL";
        writes = incremental::ComputeIncrementally(*runner, maintenance.plan, sources, *storage, *old_state);
        changed_rows_read = sources.read_rows;
        return true;
    }

    void WriteHiddenTables() {
        writes.state.hidden.resize(writes.hidden.size());
        for (size_t i = 0; i < writes.hidden.size(); i++) {
            const auto table = HiddenTable(session, i);
            RequireSameLayout(table);
            const auto *before = way == Way::INCREMENTAL ? &old_state->hidden.at(i) : nullptr;
            writes.state.hidden[i] = incremental::WriteHiddenTable(*runner, table, writes.hidden[i], before);
        }
        // A view that is being created may take the name of one that had some.
        if (way != Way::INCREMENTAL && (old_state || view.phase == ViewPhase::CREATING)) {
            DropHiddenTables(session, writes.hidden.size());
        }
    }

    void NoteCost() {
        const RefreshCost cost{size, session.services.clock.Uptime() - started};
        if (way == Way::INCREMENTAL) {
            costs.NoteIncremental(cost);
            return;
        }
        if (setback) {
            costs.NoteFailure(size);
        }
        if (view.phase != ViewPhase::CREATING || !view.start_empty) {
            costs.NoteFull(cost, !writes.hidden.empty());
        }
    }

    std::string LayoutOf(const TableRef &table) {
        return incremental::LayoutOf(runner->context, *FindTableEntry(runner->context, table));
    }

    void RequireSameLayout(const TableRef &table) {
        if (const auto noted = layouts.find(table.Key()); noted != layouts.end() && noted->second != LayoutOf(table)) {
            throw std::runtime_error(fmt::format("{} was compacted during the refresh", table.Display()));
        }
    }

    ViewSession &session;
    const RefreshOrder &order;
    const ViewDefinition &view;
    const RunState &last;
    const Setback *const setback;
    //! The version of the view's table that the change was computed against.
    const std::optional<Version> own;
    ChangeSize size;
    const Duration started;
    RefreshCosts costs;
    const MaintenanceState *const old_state;

    std::string reason;
    std::optional<incremental::ConnectionRunner> runner;
    incremental::RefreshWrites writes;
    int64_t changed_rows_read = 0;
    std::map<std::string, std::string> layouts;
};

Maintainer::Maintainer(ViewSession &session, const RefreshOrder &order) : session(session), order(order) {}

Maintainer::~Maintainer() = default;

void Maintainer::Compute(ViewPlan &plan, const Observation &seen) {
    attempt.reset();
    attempt = std::make_unique<Attempt>(session, order, seen, setback.get());
    attempt->Compute(plan, seen);
}

void Maintainer::NoteLayouts() {
    attempt->NoteLayouts();
}

bool Maintainer::Patches() const {
    return attempt->Patches();
}

Written Maintainer::Patch() {
    return attempt->Patch();
}

void Maintainer::Finish(RunState &state) {
    attempt->Finish(state);
}

bool Maintainer::FallBack(const std::exception &error) {
    const auto failed = attempt ? attempt->way : Way::PLAIN;
    attempt.reset();
    if (failed == Way::PLAIN || IsConflict(error)) {
        return false;
    }
    const bool was_incremental = failed == Way::INCREMENTAL;
    setback = std::make_unique<Setback>(
        was_incremental ? Way::WITH_NEW_STATE : Way::PLAIN,
        fmt::format("{}: {}", was_incremental ? "an incremental refresh failed" : "its state could not be built",
                    ErrorText(error)));
    return true;
}

} // namespace stoker
