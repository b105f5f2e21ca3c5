#pragma once

#include "catalog/views/view_definition.hpp"
#include "executor/views/control/refresh_order.hpp"

#include <catch2/catch_test_macros.hpp>

#include <map>
#include <set>
#include <string>

namespace stoker {

//! Tables that are only a count of their commits, and the run states that are stored beside them.
class SimulatedLake {
public:
    static TableRef Table(const std::string &name) { return {LakeDatabaseId("id"), "lake", "main", name}; }

    void Commit(const TableRef &table) { commits[table.Key()]++; }

    ReadSet Read(const ViewDefinition &view) {
        ReadSet reads;
        for (const auto &source : view.sources) {
            reads[source.Key()].snapshot = commits[source.Key()];
        }
        return reads;
    }

    //! Whether the view's rows were made from these versions or from later ones.
    [[nodiscard]] bool Reflects(const ViewDefinition &view, const ReadSet &versions) const {
        const auto &reads = states.at(view.id).reads;
        return std::ranges::all_of(
            versions, [&](const auto &version) { return reads.at(version.first).snapshot >= version.second.snapshot; });
    }

    RefreshResult Create(const RefreshOrder &order, const ReadSet &reads, TimePoint now) {
        if (const auto stored = states.find(order.view->id); stored != states.end()) {
            return {RefreshOutcome::OVERTAKEN, stored->second};
        }
        return Write(order, reads, now);
    }

    //! Ends a refresh whose transaction saw `reads`.
    RefreshResult Refresh(const RefreshOrder &order, const ReadSet &reads, TimePoint now) {
        const auto &view = *order.view;
        const Changes changes{.sources = reads == order.state.reads ? Change::NONE : Change::MODIFIED};
        if (Choose({.append = view.append, .has_run = true}, order.cause, changes) == RefreshMethod::SKIP) {
            return {RefreshOutcome::SKIPPED, order.state};
        }
        const auto &stored = states.at(view.id);
        if (stored.run != order.state.run) {
            return {RefreshOutcome::OVERTAKEN, stored};
        }
        if (view.append && order.serves_slot) {
            // The first slot after the one that it last served must have come.
            REQUIRE(view.schedule->Next(stored.served) <= now);
        }
        for (const auto &token : order.state.requests) {
            REQUIRE(served_requests.insert(token).second);
        }
        return Write(order, reads, now);
    }

    std::map<int64_t, RunState> states;

private:
    RefreshResult Write(const RefreshOrder &order, const ReadSet &reads, TimePoint now) {
        auto &state = states[order.view->id] = order.state;
        state.run++;
        state.reads = reads;
        if (order.has_children) {
            state.arrivals.Add(state.run, order.parents_ahead_since.value_or(now));
        }
        state.last_success_time = now;
        Commit(order.view->table);
        return {RefreshOutcome::WRITTEN, state};
    }

    std::map<std::string, int64_t> commits;
    std::set<std::string> served_requests;
};

} // namespace stoker
