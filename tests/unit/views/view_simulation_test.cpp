// Runs two workers' ViewMachines on one lake. Commits, statements, failures, restarts and lost leases come in a random
// order, and so does all that the machines have asked for.

#include "catalog/catalog_snapshot.hpp"
#include "common/overloaded.hpp"
#include "executor/views/control/view_machine.hpp"
#include "tests/unit/views/simulated_lake.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <array>
#include <list>
#include <random>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr size_t STEPS = 1500;
constexpr size_t TABLES = 3;
constexpr size_t MAX_VIEWS = 8;
constexpr size_t WORKERS = 2;
constexpr size_t POOLS = 2;
constexpr size_t MAX_STEPS_TO_REST = 5000;

struct Task {
    effect::QueueTask queued;
    std::optional<effect::RunTask> run;
    ReadSet reads;
    bool is_stopped = false;
};

struct Worker {
    ViewMachine machine;
    std::map<Ticket, Task> tasks;
    std::map<int64_t, TimePoint> timers;
    //! Inspections, news and reports that are on their way.
    std::list<std::function<void()>> pending;
};

struct Asked {
    ViewRequest request;
    std::shared_ptr<const ViewDefinition> view;
    ReadSet versions;
};

class Simulation {
public:
    explicit Simulation(uint32_t seed) : random(seed) {
        for (auto &worker : workers) {
            Start(worker);
        }
    }

    void Step() {
        auto &worker = workers.at(Draw(WORKERS));
        const auto dice = Draw(100);
        if (dice < 60) {
            Work(worker);
        } else if (dice < 72) {
            Commit();
        } else if (dice < 84) {
            Ask();
        } else if (dice < 91) {
            Advance(std::chrono::seconds(Draw(40)));
        } else if (dice < 97) {
            Define();
        } else if (dice < 99) {
            holders.at(Draw(POOLS)) = &worker;
            SendAll(event::ReviewAll());
        } else {
            worker = {};
            Start(worker);
        }
    }

    //! With no more faults, all that is owed must get done, and then the machines must rest.
    void Heal() {
        is_healthy = true;
        for (const auto &view : AllDefinitions()) {
            Alter(*view, [](ViewDefinition &altered) { altered.switch_state = ViewSwitch::STARTED; });
        }
        for (size_t round = 0; round < 2 * MAX_VIEWS; round++) {
            Advance(61s);
            Rest();
        }
        REQUIRE(asked.empty());
        for (const auto &view : AllDefinitions()) {
            const auto &report = HolderOf(view->pool).machine.Views().by_id.at(view->id).report;
            CAPTURE(view->table.name, ToString(report.activity), report.waiting_for, report.exception);
            REQUIRE(view->phase == ViewPhase::READY);
            // A parent that appends every minute leaves a lagging child something to do at any time.
            const bool may_lag = view->target_lag && report.next_refresh_time > now &&
                                 report.next_refresh_time <= now + *view->target_lag;
            if (view->on_commit && !may_lag && !IsOrFollowsCancelled(*view)) {
                REQUIRE(lake.Reflects(*view, lake.Read(*view)));
            }
        }
    }

    size_t fresh_answers = 0;

private:
    size_t Draw(size_t limit) { return random() % limit; }
    bool Faults(size_t one_in) { return !is_healthy && Draw(one_in) == 0; }
    Worker &HolderOf(const std::string &pool) { return *holders.at(std::stoul(pool)); }

    std::vector<std::shared_ptr<const ViewDefinition>> AllDefinitions() const {
        std::vector<std::shared_ptr<const ViewDefinition>> views;
        for (const auto &[key, view] : catalog.views) {
            views.push_back(view);
        }
        return views;
    }

    //! A cancelled refresh stays undone, and shows as a failure. So does a failed one that only a request asked for.
    bool IsOrFollowsCancelled(const ViewDefinition &view) {
        const auto &exception = HolderOf(view.pool).machine.Views().by_id.at(view.id).report.exception;
        return exception == "cancelled" || (view.is_manual && !exception.empty()) ||
               std::ranges::any_of(view.sources, [&](const TableRef &source) {
                   const auto *parent = catalog.FindView(source);
                   return parent && IsOrFollowsCancelled(*parent);
               });
    }

    void Start(Worker &worker) {
        Send(worker, event::SourcesChanged{{databases}});
        Send(worker, event::CatalogChanged{std::make_shared<CatalogSnapshot>(catalog)});
        for (const auto &[id, report] : published) {
            reports[{&worker, id}] = report;
        }
    }

    void Send(Worker &worker, const Event &event) {
        const Moment moment{now, now.time_since_epoch(), true,
                            [&](const std::string &pool) { return &HolderOf(pool) == &worker; },
                            [](const std::string &) { return std::nullopt; }};
        for (const auto &effect : worker.machine.On(event, moment)) {
            std::visit([&](const auto &one) { Apply(worker, one); }, effect);
        }
    }

    void SendAll(const Event &event) {
        for (auto &worker : workers) {
            Send(worker, event);
        }
    }

    void Apply(Worker &worker, const effect::QueueTask &queue) {
        for (const auto &[ticket, task] : worker.tasks) {
            REQUIRE(task.queued.view->id != queue.view->id);
        }
        worker.tasks[queue.task] = {queue};
    }

    void Apply(Worker &worker, const effect::RunTask &run) {
        auto &task = worker.tasks.at(run.task);
        REQUIRE(!task.is_stopped);
        REQUIRE(run.order.view->switch_state == ViewSwitch::STARTED);
        task.run = run;
        task.reads = lake.Read(*run.order.view);
    }

    static void Apply(Worker &worker, const effect::StopTask &stop) { worker.tasks.at(stop.task).is_stopped = true; }

    void Apply(Worker &worker, const effect::SetTimer &set) {
        std::visit(Overloaded{[&](std::monostate) { worker.timers.erase(set.view_id); },
                              [&](TimePoint time) { worker.timers[set.view_id] = time; },
                              [&](Duration delay) { worker.timers[set.view_id] = now + delay; }},
                   set.when);
    }

    void Apply(Worker &worker, const effect::Inspect &inspect) {
        // It looks now, and its answer comes later.
        event::Inspected inspected{inspect.view, inspect.inspection};
        if (inspect.kind != InspectionKind::STATE) {
            inspected.is_stale =
                inspect.kind == InspectionKind::FRESHNESS && inspect.known.reads != lake.Read(*inspect.view);
        } else if (Faults(5)) {
            inspected.error = "unreachable";
        } else {
            inspected.state = lake.states.at(inspect.view->id);
        }
        worker.pending.emplace_back([this, &worker, inspected] { Send(worker, inspected); });
    }

    void Apply(Worker &, const effect::Answer &answer) {
        const auto entry = asked.extract(answer.token);
        if (!entry || !answer.answer.error.empty() || !catalog.FindView(entry.mapped().view->table)) {
            return;
        }
        const auto &[request, view, versions] = entry.mapped();
        if (request.kind == RequestKind::REFRESH || (request.kind == RequestKind::WAIT && view->on_commit)) {
            INFO(view->table.name << (request.kind == RequestKind::WAIT ? " wait " : " refresh ") << request.token);
            REQUIRE(lake.Reflects(*view, versions));
            fresh_answers++;
        }
    }

    void Apply(Worker &worker, const effect::Publish &publish) {
        if (!publish.report || !publish.has_child_in_other_pool) {
            return;
        }
        published[publish.view_id] = *publish.report;
        for (auto &other : workers) {
            if (&other != &worker) {
                reports[{&other, publish.view_id}] = *publish.report;
            }
        }
    }

    //! Does one thing that the worker waits for. False if there is none.
    bool Work(Worker &worker) {
        if (const auto report = reports.lower_bound({&worker, 0});
            report != reports.end() && report->first.first == &worker && (is_healthy || Draw(2) == 0)) {
            const auto entry = reports.extract(report);
            Send(worker, event::ParentReported{entry.key().second, entry.mapped()});
            return true;
        }
        const auto count = worker.tasks.size() + worker.pending.size();
        if (count == 0) {
            return false;
        }
        if (const auto pick = Draw(count); pick < worker.pending.size()) {
            const auto place = std::next(worker.pending.begin(), static_cast<std::ptrdiff_t>(pick));
            const auto deliver = std::move(*place);
            worker.pending.erase(place);
            deliver();
        } else {
            Run(worker,
                std::next(worker.tasks.begin(), static_cast<std::ptrdiff_t>(Draw(worker.tasks.size())))->second);
        }
        return true;
    }

    void Run(Worker &worker, Task &task) {
        event::TaskEnded ended{task.queued.view->id, task.queued.task};
        if (!task.run && !task.is_stopped) {
            Send(worker, event::TaskStarting{ended.view_id, ended.task});
            if (task.run) {
                return;
            }
        } else if (task.run && (!task.is_stopped || Draw(2) == 0)) {
            Finish(task, ended);
        }
        worker.tasks.erase(ended.task);
        Send(worker, ended);
    }

    void Finish(const Task &task, event::TaskEnded &ended) {
        const auto &order = task.run->order;
        const auto *current = catalog.FindView(order.view->table);
        if (!current || current->id != order.view->id) {
            return;
        }
        if (task.run->purpose == TaskPurpose::ABANDON) {
            Change(Erase(*current));
        } else if (Faults(8)) {
            // Half of these give way to a user, which is no failure.
            ended.error = Draw(2) == 0 ? std::optional("failed") : std::nullopt;
        } else if (task.run->purpose == TaskPurpose::CHANGE) {
            ended.result = lake.Create(order, task.reads, now);
            Change(Put("alter", Ready(*current)));
        } else {
            ended.result = lake.Refresh(order, task.reads, now);
        }
        if (ended.result && ended.result->outcome == RefreshOutcome::WRITTEN) {
            Announce({.table = order.view->table, .is_by_refresh = true});
        }
    }

    void Announce(const TableNews &news) {
        for (auto &worker : workers) {
            worker.pending.emplace_back(
                [this, &worker, news] { Send(worker, event::SourcesChanged{{databases, {news}}}); });
        }
    }

    void Commit() {
        const auto table = SimulatedLake::Table("t" + std::to_string(Draw(TABLES)));
        lake.Commit(table);
        Announce({table});
    }

    void Ask() {
        const auto views = AllDefinitions();
        if (views.empty()) {
            return;
        }
        const auto &view = views[Draw(views.size())];
        constexpr std::array KINDS{RequestKind::WAIT,    RequestKind::WAIT,  RequestKind::WAIT,  RequestKind::REFRESH,
                                   RequestKind::REFRESH, RequestKind::QUEUE, RequestKind::CANCEL};
        const auto kind = view->phase == ViewPhase::READY ? KINDS.at(Draw(KINDS.size())) : RequestKind::FINISH;
        const ViewRequest request{std::to_string(++last_id), kind, view->id, view->pool, catalog.version};
        asked[request.token] = {request, view, lake.Read(*view)};
        Send(HolderOf(view->pool), event::Requested{request});
        if (Draw(10) == 0 && asked.erase(request.token) != 0) {
            SendAll(event::RequestWithdrawn{request});
        }
    }

    void Advance(Duration span) {
        now += span;
        for (auto &worker : workers) {
            for (const auto &[id, time] : std::map(worker.timers)) {
                if (time <= now) {
                    worker.timers.erase(id);
                    Send(worker, event::TimerFired{id});
                }
            }
            Send(worker, event::Tick());
        }
        // A statement asks again until it has its answer.
        for (const auto &[token, entry] : std::map(asked)) {
            if (asked.contains(token)) {
                Send(HolderOf(entry.request.pool), event::Requested{entry.request});
            }
        }
    }

    void Define() {
        const auto views = AllDefinitions();
        if (views.size() < MAX_VIEWS && (views.empty() || Draw(2) == 0)) {
            Change(Put("create", NewView(views)));
            return;
        }
        const auto &view = *views[Draw(views.size())];
        if (Draw(6) == 0 && catalog.view_links.Users(view.Key()).empty()) {
            Change(Erase(view));
        } else {
            constexpr std::array SWITCHES{ViewSwitch::STARTED, ViewSwitch::STARTED, ViewSwitch::STARTED,
                                          ViewSwitch::PAUSED, ViewSwitch::STOPPED};
            Alter(view, [&](ViewDefinition &altered) { altered.switch_state = SWITCHES.at(Draw(SWITCHES.size())); });
        }
    }

    ViewDefinition NewView(const std::vector<std::shared_ptr<const ViewDefinition>> &others) {
        const auto id = ++last_id;
        ViewDefinition view{.table = SimulatedLake::Table("v" + std::to_string(id)), .id = id};
        view.sources.push_back(SimulatedLake::Table("t" + std::to_string(Draw(TABLES))));
        for (const auto &other : others) {
            if (other->phase == ViewPhase::READY && Draw(4) == 0) {
                view.sources.push_back(other->table);
            }
        }
        const auto trigger = Draw(6);
        view.on_commit = trigger > 1;
        view.is_manual = trigger == 1;
        if (trigger == 0) {
            view.schedule = {.period = {.seconds = 60}};
        }
        if (trigger == 2) {
            view.target_lag = std::chrono::seconds(1 + Draw(60));
        }
        view.append = Draw(3) == 0;
        view.pool = std::to_string(Draw(POOLS));
        view.phase = ViewPhase::CREATING;
        return view;
    }

    void Alter(const ViewDefinition &view, const std::function<void(ViewDefinition &)> &edit) {
        if (auto altered = view; view.phase == ViewPhase::READY) {
            edit(altered);
            Change(Put("alter", std::move(altered)));
        }
    }

    void Change(const CatalogChange &change) {
        catalog.Apply(change);
        catalog.version++;
        SendAll(event::CatalogChanged{std::make_shared<CatalogSnapshot>(catalog)});
    }

    void Rest() {
        size_t steps = 0;
        while (std::ranges::count_if(workers, [&](Worker &worker) { return Work(worker); }) != 0) {
            REQUIRE(++steps < MAX_STEPS_TO_REST);
        }
    }

    std::mt19937 random;
    TimePoint now{std::chrono::sys_days(2026y / 1 / 1)};
    bool is_healthy = false;
    int64_t last_id = 0;
    const DatabaseStates databases{{LakeDatabaseId("id"), {"lake"}}};
    CatalogSnapshot catalog;
    SimulatedLake lake;
    std::array<Worker, WORKERS> workers;
    std::array<Worker *, POOLS> holders{&workers.front(), &workers.back()};
    std::map<int64_t, ViewReport> published;
    //! Only the newest of a view's reports reaches a worker.
    std::map<std::pair<Worker *, int64_t>, ViewReport> reports;
    std::map<std::string, Asked> asked;
};

} // namespace

TEST_CASE("The view machine calls no stale view fresh, does nothing twice, and comes to rest") {
    const auto seed = GENERATE(Catch::Generators::range(0U, 64U));
    CAPTURE(seed);
    Simulation simulation(seed);
    for (size_t step = 0; step < STEPS; step++) {
        CAPTURE(step);
        simulation.Step();
    }
    simulation.Heal();
    CHECK(simulation.fresh_answers > 0);
}

} // namespace stoker
