#include "executor/views/view_service.hpp"

#include "catalog/views/view_graph.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/plan/view_query.hpp"
#include "executor/views/view_coordinator.hpp"
#include "executor/views/view_statements.hpp"

namespace stoker {

namespace {

struct NodesReport {
    std::string node;
    ViewReport report;
};

void Fill(ViewStatus &status, const ViewReport &report, TimePoint now) {
    status.activity = report.activity;
    status.waiting_for = report.waiting_for;
    status.last_refresh_time = report.last_refresh_time;
    status.next_refresh_time = report.next_refresh_time;
    status.staleness = std::max(now - report.due_since.value_or(now), Duration::zero());
    status.exception = report.exception;
    status.retry = report.retry;
    status.skips = report.skips;
    status.failures = report.failures;
    if (report.activity == ViewActivity::RUNNING) {
        status.progress = report.progress;
    }
    if (const auto &state = report.state; state && state->last_success_time) {
        status.last_success_time = state->last_success_time;
        status.last_success_duration = state->last_success_duration;
        status.written_rows = state->written_rows;
        status.refreshes = state->run;
    }
}

//! A live worker's report, or else the latest of a dead one, which then only ages.
std::unordered_map<int64_t, NodesReport> RemoteReports(Cluster &cluster, const std::stop_token &stop) {
    std::unordered_map<int64_t, NodesReport> reports;
    const auto rank = [](const ViewReport &report) {
        return std::pair(report.activity != ViewActivity::WAITING_FOR_WORKER, report.state ? report.state->run : -1);
    };
    for (const auto &remote : cluster.Reports(VIEW_TOPIC, std::nullopt, stop)) {
        NodesReport candidate{remote.node, remote.body};
        if (auto &report = candidate.report; !remote.alive) {
            report.activity = ViewActivity::WAITING_FOR_WORKER;
            report.due_since = report.due_since ? report.due_since : report.next_refresh_time;
        }
        const auto [kept, is_first] = reports.try_emplace(std::stoll(remote.key), candidate);
        if (!is_first && rank(candidate.report) > rank(kept->second.report)) {
            kept->second = std::move(candidate);
        }
    }
    return reports;
}

} // namespace

struct ViewService::Parts {
    explicit Parts(const ViewServices &services) : services(services), coordinator(services) {}

    const ViewServices services;
    ViewCoordinator coordinator;
};

ViewService::ViewService(const ViewServices &services) : parts(std::make_unique<Parts>(services)) {
    services.cluster.OnReport(REQUEST_TOPIC, [parts = parts.get()](const NodeReport &report) {
        if (const ViewRequest request = report.body; parts->services.cluster.HoldsPool(request.pool)) {
            parts->services.scheduler.Housekeep("serve a request", [parts, request](const std::stop_token &stop) {
                ServeRemoteRequest(request, parts->services, parts->coordinator, stop);
            });
        }
    });
}

ViewService::~ViewService() = default;

void ViewService::Reconcile(const CatalogSnapshot &, const CatalogSnapshot &after) {
    parts->coordinator.Reconcile(after);
}

void ViewService::Run(const ViewStep &step, StatementContext &statement) {
    RunViewStep(step, statement, parts->services, parts->coordinator);
}

std::vector<ViewStatus> ViewService::Status(const std::stop_token &stop) {
    const auto &services = parts->services;
    const auto catalog = services.store.Current();
    if (catalog->views.empty()) {
        return {};
    }
    auto reports = RemoteReports(services.cluster, stop);
    SyncLakesOf(AllViews(*catalog), services, parts->coordinator, stop);
    for (auto &[id, report] : parts->coordinator.Reports(stop)) {
        reports[id] = {services.cluster.NodeId(), std::move(report)};
    }
    std::map<std::string, std::optional<DatabaseInfo>> databases;
    const auto located = [&](TableRef table) {
        if (!databases.contains(table.database_id)) {
            databases[table.database_id] = services.databases.Find(table.database_id);
        }
        const auto &database = databases[table.database_id];
        table.database = database ? database->alias : table.database;
        return table;
    };
    const auto now = services.clock.Now();
    std::vector<ViewStatus> statuses;
    for (const auto &[key, view] : catalog->views) {
        auto &status = statuses.emplace_back(ViewStatus{located(view->table)});
        status.target = view->target ? std::optional(located(*view->target)) : std::nullopt;
        status.pool = view->pool;
        status.trigger = view->FollowsParents() ? "DEPENDS ON" : TriggerSql(*view);
        status.append = view->append;
        for (const auto *parent : ParentsOf(*catalog, *view)) {
            status.parents.push_back(located(parent->table));
        }
        const auto &[node, report] = reports[view->id];
        status.node = node;
        Fill(status, report, now);
        if (status.activity == ViewActivity::WAITING_FOR_WORKER) {
            status.waiting_for = fmt::format("no live worker holds execution pool \"{}\"", view->pool);
        }
    }
    return statuses;
}

void ViewService::TablesChanged(const std::vector<TableRef> &tables) {
    parts->coordinator.TablesChanged(tables);
}

void ViewService::TablesDropped(const std::vector<TableRef> &tables, const CatalogSnapshot &before) {
    const auto catalog = parts->services.store.Current();
    Views suspects;
    for (const auto &table : tables) {
        for (auto view = catalog->views.LowerBound(table.name.empty() ? "" : table.Key()); view != catalog->views.end();
             ++view) {
            if (IsWithin(view->second->table, table)) {
                suspects.push_back(view->second.get());
            } else if (!table.name.empty()) {
                break;
            }
        }
    }
    // In a lake a drop does not conflict with a rename, and takes the table under its new name.
    Diff(before.views, catalog->views, [&](const std::string &, const auto *, const auto *changed) {
        const auto is_beside = [&](const TableRef &table) {
            return table.database_id == (*changed)->table.database_id;
        };
        if (changed && std::ranges::any_of(tables, is_beside) && std::ranges::count(suspects, changed->get()) == 0) {
            suspects.push_back(changed->get());
        }
    });
    if (suspects.empty()) {
        return;
    }
    StatementContext statement;
    for (const auto &view : DropIfGone(parts->services, suspects, {})) {
        Run(FinishViewChange{ViewChange::DROP, view.table, view.id}, statement);
    }
}

void ViewService::DatabasesChanged() {
    parts->coordinator.DatabasesChanged();
    parts->services.feed.Wake();
}

} // namespace stoker
