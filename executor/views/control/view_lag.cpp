#include "executor/views/control/view_lag.hpp"

#include "catalog/views/view_definition.hpp"

#include <algorithm>
#include <set>

namespace stoker {
namespace {

void Merge(FirstChange &all, const FirstChange &one) {
    all.time = Earlier(all.time, one.time);
    all.is_known = all.is_known && one.is_known;
}

bool IsUnattended(const ViewReport &report) {
    return report.activity == ViewActivity::WAITING_FOR_WORKER || report.activity == ViewActivity::UNSCHEDULED;
}

//! What a worker would have found due, if there were one.
std::optional<TimePoint> DueByItself(const ViewDefinition &view, const RunState &state, const FirstChange &direct) {
    if (view.schedule) {
        return view.schedule->Next(state.served);
    }
    return view.on_commit && direct.time ? std::optional(*direct.time + view.target_lag.value_or(Duration::zero()))
                                         : std::nullopt;
}

} // namespace

std::unordered_map<int64_t, Arrears>
FindArrears(const CatalogSnapshot &catalog, const std::function<const ViewReport &(int64_t)> &report_of,
            const std::function<FirstChange(const TableRef &, const Version &)> &first_change) {
    std::unordered_map<int64_t, Arrears> all;
    // Those that nothing will refresh as things stand, and their descendants.
    std::set<int64_t> held_up;
    const auto judge = [&](const ViewDefinition &view) {
        const auto &report = report_of(view.id);
        const auto &state = report.state;
        Arrears arrears{{.is_known = state && state->last_success_time}, report.due_since};
        std::set<std::string> changed;
        for (const auto &source : state ? view.sources : std::vector<TableRef>()) {
            if (const auto read = state->reads.find(ReadKey(source, view.Storage())); read != state->reads.end()) {
                const auto change = first_change(source, read->second);
                Merge(arrears.behind, change);
                if (change.time) {
                    changed.insert(source.Key());
                }
            }
        }
        if (IsUnattended(report) && state && state->served != TimePoint()) {
            arrears.due_since = Earlier(arrears.due_since, DueByItself(view, *state, arrears.behind));
        }
        if (IsUnattended(report) || report.is_stuck || !report.exception.empty()) {
            held_up.insert(view.id);
        }
        for (const auto *parent : ParentsOf(catalog, view)) {
            const auto &above = all[parent->id];
            if (std::ranges::count(view.sources, parent->Storage()) > 0) {
                Merge(arrears.behind, above.behind);
            }
            if (const auto &written = report_of(parent->id).state;
                written && changed.contains(parent->Storage().Key())) {
                Merge(arrears.behind, {UnseenSince(*written, *state)});
            }
            if (held_up.contains(parent->id) && (view.on_commit || view.FollowsParents())) {
                held_up.insert(view.id);
                arrears.due_since = Earlier(arrears.due_since, above.due_since);
            }
        }
        all[view.id] = arrears;
    };
    for (const auto &generation : Generations(catalog, AllViews(catalog))) {
        std::ranges::for_each(generation, [&](const ViewDefinition *view) { judge(*view); });
    }
    return all;
}

} // namespace stoker
