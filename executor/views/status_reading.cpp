#include "executor/views/status_reading.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/errors.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/run_state_json.hpp"
#include "executor/views/control/view_lag.hpp"
#include "executor/views/ddl/host_lake_views.hpp"
#include "executor/views/state_reading.hpp"

namespace stoker {
namespace {

struct NodesReport {
    std::string node;
    ViewReport report;
};

//! A live worker's report, or else the latest of a dead one, which then only ages.
std::unordered_map<int64_t, NodesReport> RemoteReports(Cluster &cluster, const std::stop_token &stop) {
    std::unordered_map<int64_t, NodesReport> reports;
    const auto rank = [](const ViewReport &report) {
        return std::pair(report.activity != ViewActivity::WAITING_FOR_WORKER, report.state ? report.state->run : -1);
    };
    for (const auto &remote : cluster.Reports(VIEW_TOPIC, std::nullopt, stop)) {
        NodesReport candidate{remote.node};
        int64_t view_id = 0;
        try {
            candidate.report = FromJson<ViewReport>(remote.body);
            view_id = std::stoll(remote.key);
        } catch (const std::exception &error) {
            LogFailure("could not read another process's report on a view", error);
            continue;
        }
        if (auto &report = candidate.report; !remote.alive) {
            report.activity = ViewActivity::WAITING_FOR_WORKER;
            report.due_since = report.due_since ? report.due_since : report.next_refresh_time;
        }
        const auto [kept, is_first] = reports.try_emplace(view_id, candidate);
        if (!is_first && rank(candidate.report) > rank(kept->second.report)) {
            kept->second = std::move(candidate);
        }
    }
    return reports;
}

class StatusReader {
public:
    StatusReader(const ViewServices &services, const std::stop_token &stop)
        : services(services), stop(stop), stored(services.store.Current()), catalog(*stored) {}

    std::vector<ViewStatus> Read(ViewDriver &driver) {
        // This also has the feed read every lake up to now.
        auto unscheduled = HostLakeViews(services, stop).Unscheduled(*stored, "");
        auto views = AllViews(*stored);
        if (!views.empty()) {
            reports = RemoteReports(services.cluster, stop);
            driver.PullNews();
            for (auto &[id, report] : driver.Reports(stop)) {
                reports[id] = {services.cluster.NodeId(), std::move(report)};
            }
        }
        std::ranges::for_each(
            views, [&](const ViewDefinition *view) { ReadStateIfUnattended(*view, reports[view->id].report); });
        for (auto &view : unscheduled) {
            views.push_back(&AddUnscheduled(*view.definition));
        }
        const auto arrears = FindArrears(
            catalog, [&](int64_t id) -> const ViewReport & { return reports[id].report; },
            [&](const TableRef &table, const Version &version) {
                return services.sources.Of(table).FirstChangeAfter(Located(table), version);
            });
        std::vector<ViewStatus> statuses(views.size());
        std::ranges::transform(views, statuses.begin(),
                               [&](const auto *view) { return Describe(*view, arrears.at(view->id)); });
        return statuses;
    }

private:
    const std::optional<DatabaseInfo> &DatabaseOf(const TableRef &table) {
        const auto [known, is_new] = databases.try_emplace(table.database_id);
        if (is_new) {
            known->second = services.databases.Find(table.database_id);
        }
        return known->second;
    }

    TableRef Located(TableRef table) {
        if (const auto &database = DatabaseOf(table)) {
            table.database = database->alias;
        }
        return table;
    }

    const ViewDefinition &AddUnscheduled(ViewDefinition &view) {
        ViewReport report{.activity = ViewActivity::UNSCHEDULED,
                          .waiting_for = "this store does not schedule it. Run SYSTEM START VIEW"};
        ReadStateIfUnattended(view, report);
        // A copy of a lake has the ids of the original.
        if (reports.contains(view.id)) {
            view.id = -std::ssize(reports);
        }
        reports[view.id] = {"", std::move(report)};
        catalog.Apply(Put({}, view));
        return view;
    }

    //! A dead worker's report may be older than what it stored, and after an hour it is gone.
    void ReadStateIfUnattended(const ViewDefinition &view, ViewReport &report) {
        const bool is_unscheduled = report.activity == ViewActivity::UNSCHEDULED;
        if ((!is_unscheduled && report.activity != ViewActivity::WAITING_FOR_WORKER) || !DatabaseOf(view.Storage())) {
            return;
        }
        try {
            if (auto state = ReadStates(services, {&view}, stop).front();
                !report.state || state.run > report.state->run) {
                report.state = std::move(state);
                report.due_since.reset();
            }
        } catch (const std::exception &error) {
            report.exception = ErrorText(error);
        }
    }

    ViewStatus Describe(const ViewDefinition &view, const Arrears &arrears) {
        auto &[node, report] = reports[view.id];
        report.due_since = arrears.due_since;
        const auto now = services.clock.Now();
        auto status = StatusOf(view, report, now);
        if (const auto &behind = arrears.behind; behind.time || behind.is_known) {
            status.lag = std::max(now - behind.time.value_or(now), Duration::zero());
        }
        status.node = node;
        status.view = Located(status.view);
        if (status.target) {
            status.target = Located(*status.target);
        }
        if (status.activity == ViewActivity::RUNNING) {
            DatabaseUse use{.writes = {status.target.value_or(status.view).database}};
            for (const auto &source : view.sources) {
                use.reads.push_back(Located(source).database);
            }
            status.waiting_for =
                Precedence::Of(services.connections.Database())->Obstacle(use).value_or(status.waiting_for);
        }
        for (const auto *parent : ParentsOf(catalog, view)) {
            status.parents.push_back(Located(parent->table));
        }
        return status;
    }

    const ViewServices &services;
    const std::stop_token &stop;
    const Store::Snapshot stored;
    //! With the unscheduled views.
    CatalogSnapshot catalog;
    std::unordered_map<int64_t, NodesReport> reports;
    std::map<std::string, std::optional<DatabaseInfo>> databases;
};

} // namespace

std::vector<ViewStatus> ReadViewStatuses(const ViewServices &services, ViewDriver &driver,
                                         const std::stop_token &stop) {
    return StatusReader(services, stop).Read(driver);
}

} // namespace stoker
