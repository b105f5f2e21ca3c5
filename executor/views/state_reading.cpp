#include "executor/views/state_reading.hpp"

#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/host/errors.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/databases.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/refresh/refresher.hpp"
#include "executor/views/refresh/view_databases.hpp"

namespace stoker {
namespace {

//! A lake that format 1 wrote, or that missed an ALTER, gets the view's definition.
void UpdateLakeDefinition(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop) {
    try {
        if (const auto lake = services.databases.Find(view.Storage().database_id);
            lake && lake->IsLake() && !lake->read_only) {
            auto connection = services.connections.Open(stop);
            ViewSession(services, view, connection, stop).UpdateLakeDefinition();
        }
    } catch (const std::exception &error) {
        LogFailure("could not store a view's definition in its lake", error);
    }
}

std::vector<RunState> ReadStatesToRun(const ViewServices &services, const Views &views, const std::stop_token &stop) {
    auto states = ReadStates(services, views, stop);
    Views built;
    for (size_t i = 0; i < views.size(); i++) {
        if (states[i].served != TimePoint()) {
            built.push_back(views[i]);
            UpdateLakeDefinition(services, *views[i], stop);
        }
    }
    // A crash can come between a DROP TABLE and the forgetting of its view.
    DropIfGone(services, built, stop);
    return states;
}

bool LooksStale(const ViewServices &services, const effect::Inspect &inspect, const std::stop_token &stop) {
    if (inspect.kind == InspectionKind::FRESHNESS) {
        RefreshJob job{{inspect.view, inspect.known, {.only_if_changed = true}}};
        return IsStale(services, job, stop);
    }
    if (inspect.view->append || !inspect.view->Storage().IsInLake()) {
        return false;
    }
    auto connection = services.connections.Open(stop);
    ViewSession session(services, *inspect.view, connection, stop);
    return HasLostFiles(session, session.view.Storage());
}

} // namespace

std::vector<RunState> ReadStates(const ViewServices &services, const Views &views, const std::stop_token &stop) {
    const auto &first = *views.front();
    const auto storage = services.databases.Locate(first.Storage());
    if (!storage) {
        throw SqlError("database {} is not attached", first.Storage().database);
    }
    auto connection = services.connections.Open(stop);
    std::vector<std::optional<RunState>> stored;
    try {
        stored = RunStateTable(connection, *storage).Read(views);
    } catch (const std::exception &error) {
        ViewSession session(services, first, connection, stop);
        if (IsInterrupt(error) || !HasLostFiles(session, session.states.TableOf(first), true)) {
            throw;
        }
        // Only a lake loses files. Counting from now appends no slot twice, and the next refresh stores a new state.
        return {{.view_id = first.id, .served = services.clock.Now(), .trigger = TriggerSql(first)}};
    }
    std::vector<RunState> states;
    states.reserve(views.size());
    for (size_t i = 0; i < views.size(); i++) {
        states.push_back(stored[i] && stored[i]->view_id == views[i]->id ? *stored[i] : RunState{views[i]->id});
    }
    return states;
}

std::vector<event::Inspected> InspectViews(const ViewServices &services, const std::vector<effect::Inspect> &batch,
                                           const std::stop_token &stop) {
    std::vector<event::Inspected> findings;
    Views views;
    for (const auto &inspect : batch) {
        findings.push_back({inspect.view, inspect.inspection});
        views.push_back(inspect.view.get());
    }
    const auto &first = batch.front();
    try {
        RunGivingWay(services, *first.view, false, stop, [&](const std::stop_token &pass) {
            if (first.kind != InspectionKind::STATE) {
                findings.front().is_stale = LooksStale(services, first, pass);
                return;
            }
            auto states = ReadStatesToRun(services, views, pass);
            for (size_t i = 0; i < states.size(); i++) {
                findings[i].state = std::move(states[i]);
            }
        });
    } catch (const std::exception &error) {
        for (auto &finding : findings) {
            finding.error = ErrorText(error);
            // A refresh will meet the same error, and show it.
            finding.is_stale = first.kind == InspectionKind::FRESHNESS;
        }
    }
    return findings;
}

} // namespace stoker
