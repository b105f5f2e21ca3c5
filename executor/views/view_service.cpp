#include "executor/views/view_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/store/store.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/rewrite/query_rewriter.hpp"
#include "executor/views/status_reading.hpp"
#include "executor/views/view_mail.hpp"
#include "executor/views/view_statements.hpp"

namespace stoker {
namespace {

//! A user's COMMIT waits this long for the view that it dropped to be forgotten. That goes on afterwards if need be.
constexpr std::chrono::seconds DROP_PATIENCE{5};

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
    rewrite::QueryRewriter rewriter{services, [this](int64_t view_id) { return driver.StateAtRest(view_id); }};
};

ViewService::ViewService(const ViewServices &services) : parts(std::make_unique<Parts>(services)) {}

ViewService::~ViewService() = default;

void ViewService::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    parts->rewriter.ForgetDropped(before, after);
    parts->driver.Reconcile(after);
}

void ViewService::Run(const ViewStep &step, StatementContext &statement) {
    RunViewStep(step, statement, parts->services, parts->driver);
}

std::vector<ViewStatus> ViewService::Status(const std::stop_token &stop) {
    auto statuses = ReadViewStatuses(parts->services, parts->driver, stop);
    for (auto &status : statuses) {
        status.rewrite_hits = parts->rewriter.Hits(status.id);
    }
    return statuses;
}

rewrite::QueryRewriter &ViewService::Rewriter() {
    return parts->rewriter;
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

void ViewService::ForgetUnscheduled(const std::vector<TableRef> &dropped, const std::vector<TableRef> &replaced,
                                    const std::stop_token &stop) {
    for (const auto &name : dropped) {
        // A DROP may have been prepared, and never run.
        if (auto connection = parts->services.connections.Open(stop); !LookUpTable(connection, name)) {
            DropState(parts->services, {name}, stop);
        }
    }
    for (const auto &name : replaced) {
        DropState(parts->services, {name}, stop);
    }
}

} // namespace stoker
