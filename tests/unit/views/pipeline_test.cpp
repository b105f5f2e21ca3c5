// Runs one ViewMachine through time, with refreshes of a fixed length and a pool that has room for all.

#include "catalog/catalog_snapshot.hpp"
#include "executor/views/control/shared_sources.hpp"
#include "executor/views/control/view_machine.hpp"
#include "tests/unit/views/simulated_lake.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

ViewDefinition OnCommit(const std::string &name, const std::vector<std::string> &sources) {
    ViewDefinition view{.table = SimulatedLake::Table(name),
                        .id = static_cast<int64_t>(std::hash<std::string>()(name))};
    std::ranges::transform(sources, std::back_inserter(view.sources), SimulatedLake::Table);
    view.on_commit = true;
    view.pool = "default";
    return view;
}

ViewDefinition Lagging(const std::string &name, const std::string &source, Duration lag) {
    auto view = OnCommit(name, {source});
    view.target_lag = lag;
    return view;
}

CatalogSnapshot CatalogOf(const std::vector<ViewDefinition> &views) {
    CatalogSnapshot catalog;
    for (const auto &view : views) {
        catalog.Apply(Put("create", view));
    }
    return catalog;
}

class Pipeline {
public:
    Pipeline(const std::vector<ViewDefinition> &views, Duration refresh_time) : refresh_time(refresh_time) {
        for (const auto &view : views) {
            lake.states[view.id] = {
                .view_id = view.id, .run = 1, .last_success_duration = refresh_time, .reads = lake.Read(view)};
        }
        Send(event::SourcesChanged{{databases}});
        Send(event::CatalogChanged{std::make_shared<CatalogSnapshot>(CatalogOf(views))});
        Run(1min);
    }

    //! Commits to `t` at each step. Gives the greatest lag of the view, which must read nothing but what comes of `t`.
    Duration Load(Duration step, Duration length, const std::string &watched) {
        Duration worst{0};
        for (const auto end = now + length; now < end; Run(step)) {
            lake.Commit(SimulatedLake::Table("t"));
            commit_times.push_back(now);
            Send(event::SourcesChanged{{databases, {{SimulatedLake::Table("t")}}}});
            worst = std::max(worst, now - commit_times.at(reflected[watched]));
        }
        return worst;
    }

    std::map<std::string, int> refreshes;

private:
    void Run(Duration span) {
        const auto end = now + span;
        while (!agenda.empty() && agenda.begin()->first <= end) {
            auto next = agenda.extract(agenda.begin());
            now = std::max(now, next.key());
            next.mapped()();
        }
        now = end;
    }

    void Send(const Event &event) {
        const Moment moment{now, now.time_since_epoch(), false, [](const auto &) { return true; },
                            [](const auto &) { return std::nullopt; }};
        for (const auto &effect : machine.On(event, moment)) {
            std::visit([&](const auto &one) { Apply(one); }, effect);
        }
    }

    void Apply(const effect::QueueTask &queue) {
        agenda.emplace(now, [this, queue] { Send(event::TaskStarting{queue.view->id, queue.task}); });
    }

    void Apply(const effect::RunTask &run) {
        const auto &view = *run.order.view;
        const auto &source = view.sources.front().name;
        const auto seen = source == "t" ? commit_times.size() : reflected[source];
        auto order = run.order;
        if (reflected[view.table.name] < commit_times.size()) {
            order.parents_ahead_since = commit_times[reflected[view.table.name]];
        }
        agenda.emplace(now + refresh_time, [this, order, seen, task = run.task, reads = lake.Read(view), start = now] {
            const auto result = lake.Refresh(order, reads, start);
            if (result.outcome == RefreshOutcome::WRITTEN) {
                refreshes[order.view->table.name]++;
                reflected[order.view->table.name] = seen;
                Send(event::SourcesChanged{{databases, {{.table = order.view->table, .is_by_refresh = true}}}});
            }
            Send(event::TaskEnded{order.view->id, task, result});
        });
    }

    void Apply(const effect::SetTimer &set) {
        if (const auto *time = std::get_if<TimePoint>(&set.when); time && timers.emplace(set.view_id, *time).second) {
            agenda.emplace(*time, [this, set] { Send(event::TimerFired{set.view_id}); });
        }
    }

    void Apply(const effect::Inspect &inspect) {
        const auto state =
            inspect.kind == InspectionKind::STATE ? std::optional(lake.states.at(inspect.view->id)) : std::nullopt;
        agenda.emplace(now,
                       [this, inspect, state] { Send(event::Inspected{inspect.view, inspect.inspection, state}); });
    }

    template <class Other>
    void Apply(const Other &) {}

    const Duration refresh_time;
    const DatabaseStates databases{{LakeDatabaseId("id"), {"lake"}}};
    TimePoint now{std::chrono::sys_days(2026y / 1 / 1)};
    SimulatedLake lake;
    ViewMachine machine;
    std::multimap<TimePoint, std::function<void()>> agenda;
    std::set<std::pair<int64_t, TimePoint>> timers;
    std::vector<TimePoint> commit_times;
    //! How many of the commits each view's rows reflect.
    std::map<std::string, size_t> reflected;
};

std::vector<std::string> IntermediaryNames(const std::vector<ViewDefinition> &views) {
    const auto catalog = CatalogOf(views);
    std::vector<std::string> names;
    for (const auto &intermediary : IntermediariesOf(catalog, views.back())) {
        names.push_back(intermediary.view->table.name);
    }
    std::ranges::sort(names);
    return names;
}

} // namespace

TEST_CASE("Each layer of a chain keeps up with its parent") {
    Pipeline chain({OnCommit("a", {"t"}), OnCommit("b", {"a"}), OnCommit("c", {"b"}), OnCommit("d", {"c"})}, 300ms);
    const auto worst_lag = chain.Load(100ms, 30s, "d");
    CHECK(chain.refreshes["a"] == 100);
    CHECK(chain.refreshes["d"] == 97);
    CHECK(worst_lag <= 5 * 300ms);
}

TEST_CASE("TARGET_LAG refreshes as seldom as keeps the lag, and its parents as often as that needs") {
    auto manual = OnCommit("b", {"a"});
    manual.on_commit = false;
    Pipeline chain({Lagging("a", "t", 1h), manual, Lagging("c", "b", 1min), Lagging("other", "t", 10min)}, 2s);
    const auto worst_lag = chain.Load(1s, 1h, "c");
    CHECK(worst_lag <= 1min);
    for (const auto *name : {"a", "b", "c"}) {
        CAPTURE(name);
        CHECK(chain.refreshes[name] >= 60);
        CHECK(chain.refreshes[name] <= 90);
    }
    CHECK(chain.refreshes["other"] == 6);
}

TEST_CASE("Only the views on two ways to one table must agree") {
    using Names = std::vector<std::string>;
    const auto fast = OnCommit("fast", {"t"});
    const auto slow = OnCommit("slow", {"t", "u"});
    const auto both = OnCommit("both", {"fast", "slow"});
    CHECK(IntermediaryNames({fast, slow, both}) == Names{"fast", "slow"});
    CHECK(IntermediaryNames({fast, OnCommit("beside", {"t", "fast"})}) == Names{"fast"});
    CHECK(IntermediaryNames({fast, OnCommit("apart", {"u", "fast"})}).empty());
    CHECK(IntermediaryNames({fast, slow, both, OnCommit("below", {"both", "other"})}).empty());
    CHECK(IntermediaryNames({fast, OnCommit("child", {"fast"}), OnCommit("v", {"fast", "child"})}) == Names{"child"});

    auto history = fast;
    history.append = true;
    CHECK(IntermediaryNames({history, slow, both}).empty());
}

TEST_CASE("A timeline is never too late, and too early by at most twice the true age") {
    Timeline timeline;
    std::vector<TimePoint> times;
    for (int64_t number = 0; number < 5000; number++) {
        times.push_back(number == 0 ? TimePoint() : times.back() + (number % 1000 == 0 ? 3600s : 1s));
        timeline.Add(number, times.back());
    }
    CHECK(timeline.marks.size() == Timeline::MAX_MARKS);
    CHECK(!timeline.FirstAfter(4999));
    for (int64_t seen = -1; seen < 4999; seen++) {
        const auto truth = times[seen + 1];
        const auto answer = timeline.FirstAfter(seen).value();
        CAPTURE(seen);
        REQUIRE(answer <= truth);
        REQUIRE(truth - answer <= 2 * (times.back() - truth) + 1s);
    }
}

} // namespace stoker
