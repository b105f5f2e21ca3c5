#include "executor/views/control/view_machine.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/views/control/attempts.hpp"
#include "executor/views/control/definition_changes.hpp"
#include "executor/views/control/evaluation.hpp"
#include "executor/views/control/requests.hpp"
#include "executor/views/control/source_changes.hpp"

namespace stoker {
namespace {

struct Handler {
    void operator()(const event::CatalogChanged &changed) { FollowCatalog(step, changed.catalog); }
    void operator()(const event::SourcesChanged &changed) { FollowSources(step, changed.news); }
    void operator()(const event::ReviewAll &) { EvaluateAll(step); }
    void operator()(const event::Requested &requested) { TakeRequest(step, requested); }
    void operator()(const event::RequestWithdrawn &withdrawn) { WithdrawRequest(step, withdrawn.request); }

    void operator()(const event::TimerFired &fired) {
        if (auto *view = step.views.Find(fired.view_id)) {
            Evaluate(step, *view);
        }
    }

    void operator()(const event::Tick &) {
        for (auto &[id, view] : step.views.by_id) {
            const auto &state = view.report.state;
            if (state && state->meaning.calls_host_function && view.FollowsCommits() && view.report.exception.empty()) {
                view.Doubt(InspectionKind::FRESHNESS);
            }
            if (view.doubt != InspectionKind::NONE || view.check_files_at) {
                Evaluate(step, view);
            }
        }
    }

    void operator()(const event::ParentReported &reported) {
        auto *view = step.views.Find(reported.view_id);
        const auto &report = reported.report;
        if (!view) {
            return;
        }
        // The new holder's first report may come before the news that the pool is lost.
        if (!step.moment.holds_pool(view->definition->pool)) {
            FollowLease(step, *view);
        }
        const bool is_behind = report.state && view->report.state && report.state->run < view->report.state->run;
        if (view->is_ours || (is_behind && !std::exchange(view->may_have_gone_back, false))) {
            return;
        }
        const auto successes = [](const ViewReport &of) { return of.state ? of.state->run + of.skips : 0; };
        if (view->report.state && successes(report) > successes(view->report)) {
            view->fresh_ticket = step.views.NextTicket();
        }
        view->report = report;
        EvaluateWithChildren(step, *view);
    }

    void operator()(const event::TaskStarting &starting) {
        if (auto *view = FindWithTask(starting.view_id, starting.task)) {
            BeginAttempt(step, *view);
            Evaluate(step, *view);
        }
    }

    void operator()(const event::TaskEnded &ended) {
        if (auto *view = FindWithTask(ended.view_id, ended.task)) {
            EndAttempt(step, *view, ended);
            EvaluateWithChildren(step, *view, true);
        }
    }

    void operator()(const event::Inspected &inspected) {
        auto *view = step.views.Find(inspected.view->id);
        if (!view || view->inspection != inspected.inspection) {
            return;
        }
        view->inspection = 0;
        if (inspected.state) {
            AdoptState(step, *view, *inspected.state);
        } else if (!view->report.state && !inspected.error.empty()) {
            view->report.exception = inspected.error;
            view->backoff_until = step.moment.uptime + OUTAGE_BACKOFF;
        } else if (inspected.is_stale) {
            (view->FollowsCommits() ? view->triggers.check : view->triggers.queued) = true;
        }
        EvaluateWithChildren(step, *view);
    }

    TrackedView *FindWithTask(int64_t view_id, Ticket task) {
        auto *view = step.views.Find(view_id);
        return view && view->attempt && view->attempt->task == task ? view : nullptr;
    }

    Transition &step;
};

} // namespace

ViewMachine::ViewMachine() {
    views.catalog = std::make_shared<CatalogSnapshot>();
}

Effects ViewMachine::On(const Event &event, const Moment &moment) {
    Transition step{views, moment};
    std::visit(Handler{step}, event);
    return std::move(step.effects);
}

} // namespace stoker
