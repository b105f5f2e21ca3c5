#include "executor/views/view_statements.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/refresh/view_databases.hpp"
#include "executor/views/unscheduled_views.hpp"
#include "executor/views/view_mail.hpp"

namespace stoker {
namespace {

//! How long an interrupted statement waits for its change to be undone.
constexpr std::chrono::seconds UNDO_PATIENCE{5};

ViewPhase PhaseDuring(ViewChange change) {
    return change == ViewChange::DROP     ? ViewPhase::DROPPING
           : change == ViewChange::RENAME ? ViewPhase::RENAMING
                                          : ViewPhase::CREATING;
}

class StepRunner {
public:
    StepRunner(StatementContext &statement, const ViewServices &services, ViewDriver &driver)
        : statement(statement), services(services), driver(driver), catalog(services.store.Current()) {}

    void operator()(const FinishViewChange &step) {
        std::optional<std::vector<ViewAnswer>> answers;
        const auto *found = catalog->FindView(step.view);
        // The change may have ended, and have been put back, before this step began.
        const auto view = found && found->id == step.view_id
                              ? *found
                              : ViewDefinition{.table = step.view, .id = step.view_id, .pool = step.pool};
        const bool fills = step.change == ViewChange::CREATE;
        {
            ViewRequests requests(services, driver, {&view}, {.kind = RequestKind::FINISH, .is_own = !fills});
            answers = requests.Await(statement);
            if (requests.WentRemote() && answers) {
                services.store.Reload(statement.stop);
            }
        }
        if (PhaseOf(step) == PhaseDuring(step.change)) {
            Undo(view, fills);
        }
        const auto phase = PhaseOf(step);
        if (step.change == ViewChange::DROP ? !phase : phase == ViewPhase::READY) {
            RequireBuiltHere(view, step, answers);
            return;
        }
        if (!answers) {
            throw duckdb::InterruptException();
        }
        const auto &error = answers->front().error;
        throw SqlError("materialized view {} was not {}: {}", step.view.Display(),
                       step.change == ViewChange::DROP     ? "dropped"
                       : step.change == ViewChange::RENAME ? "given that name"
                                                           : "created",
                       error.empty() ? "another statement dropped it, or its worker gave up" : error);
    }

    void operator()(const FollowViewChange &step) {
        try {
            auto connection = services.connections.Open(statement.stop);
            ViewSession session(services, *step.view, connection, statement.stop);
            if (step.sets_comment) {
                session.Transact(session.view.table, [&] {
                    session.Announce(session.view.table, "comment on");
                    session.SetComment(true);
                    return true;
                });
            }
            session.UpdateLakeDefinition();
        } catch (const std::exception &error) {
            // The store has the change. The lake may be detached or read-only here, and its next refresh tells it.
            LogFailure("could not store a view's definition in its lake", error);
        }
    }

    void operator()(const RequestRefresh &step) {
        const auto kind = step.wait ? RequestKind::REFRESH : RequestKind::QUEUE;
        const auto answer =
            Ask({&Require(step.view)}, {.kind = kind, .force = step.force}, "was not refreshed").front();
        if (step.wait && !step.is_parent) {
            AddRow(answer);
        }
    }

    void operator()(const RefreshUnscheduledView &step) {
        const auto answer = RefreshUnscheduled(services, *step.view, step.force, statement.stop);
        driver.CatchUpWithSources({step.view.get()}, RequestKind::FINISH, statement.stop);
        if (!answer.error.empty()) {
            throw SqlError("materialized view {} was not refreshed: {}", step.view->table.Display(), answer.error);
        }
        if (!step.is_parent) {
            AddRow(answer);
        }
    }

    void operator()(const DropUnscheduledView &step) {
        RunGivingWay(services, *step.view, true, statement.stop,
                     [&](const std::stop_token &pass) { DropTables(services, *step.view, pass); });
    }

    void operator()(const CancelRefresh &step) {
        Ask({&Require(step.view)}, {RequestKind::CANCEL}, "was not cancelled");
    }

    void operator()(const WaitForViews &step) {
        const auto *named = step.view ? &Require(*step.view) : nullptr;
        if (named && named->switch_state == ViewSwitch::STOPPED) {
            throw SqlError("materialized view {} is not fresh: it is stopped. Run SYSTEM START VIEW",
                           step.view->Display());
        }
        // Each generation's commits give the next its work.
        Views awaited;
        for (const auto &generation : Generations(*catalog, named ? Views{named} : AllViews(*catalog))) {
            Ask(generation, {RequestKind::WAIT}, "is not fresh");
            awaited.insert(awaited.end(), generation.begin(), generation.end());
        }
        RequireUnscheduledAreFresh(services, *services.store.Current(), named ? std::optional(awaited) : std::nullopt,
                                   statement.stop);
    }

private:
    const ViewDefinition &Require(const TableRef &table) {
        const auto *view = catalog->FindView(table);
        if (!view) {
            throw SqlError("materialized view {} has been dropped", table.Display());
        }
        return *view;
    }

    std::vector<ViewAnswer> Ask(const Views &views, RequestOptions options, std::string_view failure) {
        const auto answers = ViewRequests(services, driver, views, options).Await(statement);
        if (!answers) {
            throw duckdb::InterruptException();
        }
        if (!answers->empty() && !answers->back().error.empty()) {
            const auto &table = views[answers->size() - 1]->table;
            throw SqlError("materialized view {} {}: {}", services.databases.Locate(table).value_or(table).Display(),
                           failure, answers->back().error);
        }
        return *answers;
    }

    void AddRow(const ViewAnswer &answer) {
        statement.rows.push_back({std::string(ToString(answer.skipped ? TaskOutcome::SKIPPED : TaskOutcome::SUCCESS)),
                                  std::to_string(answer.written_rows), std::to_string(answer.duration_ms)});
    }

    //! Nothing if the store no longer has the view.
    std::optional<ViewPhase> PhaseOf(const FinishViewChange &step) {
        const auto now_defined = services.store.Current();
        const auto *view = now_defined->FindView(step.view);
        return view && view->id == step.view_id ? std::optional(view->phase) : std::nullopt;
    }

    //! A worker on a copy of the lake builds the view there, and the store cannot tell.
    void RequireBuiltHere(const ViewDefinition &view, const FinishViewChange &step,
                          const std::optional<std::vector<ViewAnswer>> &answers) {
        if (step.change != ViewChange::CREATE || !answers || answers->front().error.empty()) {
            return;
        }
        auto connection = services.connections.Open(statement.stop);
        const auto state = ViewSession(services, view, connection, statement.stop).states.Read(view);
        if (!state || state->view_id != view.id) {
            throw SqlError("materialized view {} was not created here: {}", step.view.Display(),
                           answers->front().error);
        }
    }

    //! The statement's own stop has been used up, so this has a deadline instead.
    void Undo(const ViewDefinition &view, bool is_workers) {
        StatementContext unstoppable;
        const bool has_worker = is_workers && services.cluster.HasWorkerFor(FoldCase(view.pool), {});
        ViewRequests requests(services, driver, {&view}, {.kind = RequestKind::ABANDON, .is_own = !has_worker});
        if (requests.Await(unstoppable, std::chrono::steady_clock::now() + UNDO_PATIENCE) && requests.WentRemote()) {
            services.store.Reload({});
        }
    }

    StatementContext &statement;
    const ViewServices &services;
    ViewDriver &driver;
    const Store::Snapshot catalog;
};

} // namespace

void RunViewStep(const ViewStep &step, StatementContext &statement, const ViewServices &services, ViewDriver &driver) {
    std::visit(StepRunner(statement, services, driver), step);
}

} // namespace stoker
