#include "executor/views/view_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/precedence.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/run_state_json.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/unscheduled_views.hpp"
#include "executor/views/view_mail.hpp"
#include "executor/views/view_statements.hpp"

namespace stoker {
namespace {

//! A user's COMMIT waits this long for the view that it dropped to be forgotten. That goes on afterwards if need be.
constexpr std::chrono::seconds DROP_PATIENCE{5};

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

//! The views that a drop of these tables or schemas may have taken.
Views SuspectsOf(const std::vector<TableRef> &tables, const CatalogSnapshot &before, const CatalogSnapshot &catalog) {
    Views suspects;
    for (const auto &table : tables) {
        for (auto view = catalog.views.LowerBound(table.name.empty() ? "" : table.Key()); view != catalog.views.end();
             ++view) {
            if (IsWithin(view->second->table, table)) {
                suspects.push_back(view->second.get());
            } else if (!table.name.empty()) {
                break;
            }
        }
    }
    // In a lake a drop does not conflict with a rename, and takes the table under its new name.
    Diff(before.views, catalog.views, [&](const std::string &, const auto *, const auto *changed) {
        const auto is_beside = [&](const TableRef &table) {
            return table.database_id == (*changed)->table.database_id;
        };
        if (changed && std::ranges::any_of(tables, is_beside) && std::ranges::count(suspects, changed->get()) == 0) {
            suspects.push_back(changed->get());
        }
    });
    return suspects;
}

} // namespace

struct ViewService::Parts {
    const ViewServices services;
    ViewDriver driver{services, [this](const auto &token, const auto &answer) { inbox.Answer(token, answer); }};
    ViewInbox inbox{services, driver};
};

ViewService::ViewService(const ViewServices &services) : parts(std::make_unique<Parts>(services)) {}

ViewService::~ViewService() = default;

void ViewService::Reconcile(const CatalogSnapshot &, const CatalogSnapshot &after) {
    parts->driver.Reconcile(after);
}

void ViewService::Run(const ViewStep &step, StatementContext &statement) {
    RunViewStep(step, statement, parts->services, parts->driver);
}

std::vector<ViewStatus> ViewService::Status(const std::stop_token &stop) {
    const auto &services = parts->services;
    const auto catalog = services.store.Current();
    // This also has the feed read every lake up to now.
    auto unscheduled = UnscheduledStatuses(services, *catalog, stop);
    if (catalog->views.empty()) {
        return unscheduled;
    }
    auto reports = RemoteReports(services.cluster, stop);
    parts->driver.PullNews();
    for (auto &[id, report] : parts->driver.Reports(stop)) {
        reports[id] = {services.cluster.NodeId(), std::move(report)};
    }

    std::map<std::string, std::optional<DatabaseInfo>> databases;
    const auto locate = [&](TableRef &table) {
        if (!databases.contains(table.database_id)) {
            databases[table.database_id] = services.databases.Find(table.database_id);
        }
        const auto &database = databases[table.database_id];
        table.database = database ? database->alias : table.database;
    };
    const auto now = services.clock.Now();
    std::vector<ViewStatus> statuses;
    for (const auto &[key, view] : catalog->views) {
        const auto &[node, report] = reports[view->id];
        auto &status = statuses.emplace_back(StatusOf(*view, report, now));
        status.node = node;
        locate(status.view);
        if (status.target) {
            locate(*status.target);
        }
        if (status.activity == ViewActivity::RUNNING && status.waiting_for.empty()) {
            DatabaseUse use{.writes = {status.target.value_or(status.view).database}};
            for (auto source : view->sources) {
                locate(source);
                use.reads.push_back(source.database);
            }
            status.waiting_for = Precedence::Of(services.connections.Database())->Obstacle(use).value_or("");
        }
        for (const auto *parent : ParentsOf(*catalog, *view)) {
            locate(status.parents.emplace_back(parent->table));
        }
    }
    std::ranges::move(unscheduled, std::back_inserter(statuses));
    return statuses;
}

void ViewService::SourcesChanged() {
    parts->driver.PullNews();
}

void ViewService::TablesDropped(const std::vector<TableRef> &tables, const CatalogSnapshot &before,
                                const std::stop_token &stop) {
    const auto catalog = parts->services.store.Current();
    const auto suspects = SuspectsOf(tables, before, *catalog);
    if (suspects.empty()) {
        return;
    }
    const auto dropping = DropIfGone(parts->services, suspects, stop);
    Views views(dropping.size());
    std::ranges::transform(dropping, views.begin(), [](const ViewDefinition &view) { return &view; });
    StatementContext statement{.stop = stop};
    ViewRequests(parts->services, parts->driver, views, {.kind = RequestKind::FINISH, .is_own = true})
        .Await(statement, std::chrono::steady_clock::now() + DROP_PATIENCE);
}

void ViewService::ForgetUnscheduled(const std::vector<TableRef> &names, const std::stop_token &stop) {
    for (const auto &name : names) {
        DropState(parts->services, {name}, stop);
    }
}

} // namespace stoker
