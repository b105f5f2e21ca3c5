#include "executor/views/refresh/refresher.hpp"

#include "analyzer/views/column_fit.hpp"
#include "common/sql_error.hpp"
#include "executor/source/databases.hpp"

#include <list>

namespace stoker {
namespace {

class Refresher {
public:
    Refresher(const ViewServices &services, RefreshJob &job, BackgroundConnection &connection,
              const std::stop_token &stop)
        : run(services, job, connection, stop), job(job), view(run.view) {}

    RefreshResult Refresh() {
        run.Run([&] { return ChooseMethod(); }, [&] { return RecordState(); });
        if (run.result.outcome == RefreshOutcome::SKIPPED && MustRecordSkip()) {
            run.session.Transact([&] {
                run.session.Announce(view.Storage(), "check");
                return RecordState();
            });
        }
        if (run.result.outcome == RefreshOutcome::OVERTAKEN) {
            run.result.state = RequireOwnState();
        }
        return run.result;
    }

    RefreshMethod ChooseMethod() {
        run.Observe(job.state);
        if (!run.seen.table) {
            throw SqlError("the view's table {} is gone. Drop the view, or create it again with OR REPLACE",
                           view.Storage().Display());
        }
        const auto shape = run.Shape();
        auto method = Choose(shape, job.cause, run.seen.changes);
        if (method == RefreshMethod::SKIP && !view.append && HasLostFiles(run.session, view.Storage())) {
            run.seen.changes.has_lost_files = true;
            method = Choose(shape, job.cause, run.seen.changes);
        }
        if (method == RefreshMethod::APPEND && !shape.columns_fit) {
            throw SqlError("{}. Cast it in the query, with ALTER MATERIALIZED VIEW ... MODIFY QUERY",
                           DescribeMisfit(run.seen.table->columns, run.plan.bound.columns));
        }
        is_definition_behind = run.session.IsLakeDefinitionBehind();
        if (method == RefreshMethod::SKIP && shape.has_run) {
            run.NoteSuccess();
        }
        return method;
    }

    //! In a lake a served slot would cost a snapshot. After a restart that slot is then looked at once more.
    [[nodiscard]] bool MustRecordSkip() const {
        return (job.serves_slot && !view.Storage().IsInLake()) || (view.append && run.seen.has_better_reads);
    }

    RefreshRun run;

private:
    bool RecordState() {
        auto &states = run.session.states;
        if (run.has_lost_state) {
            states.Put(view, run.result.state);
            return true;
        }
        if (!states.Advance({{view, job.state, run.result.state}})) {
            run.result.outcome = RefreshOutcome::OVERTAKEN;
            return false;
        }
        if (is_definition_behind) {
            states.WriteDefinition(view);
        }
        return true;
    }

    RunState RequireOwnState() {
        const auto stored = run.session.states.Read(view);
        if (!stored || stored->view_id != view.id || stored->run == job.state.run) {
            throw SqlError("{}. Drop the view, and create it again",
                           stored ? "another definition has taken over the view's table"
                                  : "the view's run state is gone");
        }
        return *stored;
    }

    const RefreshJob &job;
    const ViewDefinition &view;
    bool is_definition_behind = false;
};

} // namespace

RefreshResult RefreshView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    return Refresher(services, job, connection, stop).Refresh();
}

std::vector<RefreshResult> RefreshTogether(const ViewServices &services, const std::vector<RefreshJob *> &jobs,
                                           const std::stop_token &stop) {
    std::optional<BackgroundConnection> connection;
    std::list<Refresher> refreshers;
    try {
        connection = services.connections.Open(stop);
        Transaction transaction(*connection);
        std::vector<StateChange> changes;
        std::set<std::string> written;
        for (auto *job : jobs) {
            auto &refresher = refreshers.emplace_back(services, *job, *connection, stop);
            auto &run = refresher.run;
            // A version says nothing of its own transaction's writes.
            const auto is_written = [&](const TableRef &table) { return written.contains(table.Key()); };
            if (!run.Plan() || is_written(run.view.Storage()) || std::ranges::any_of(run.view.sources, is_written) ||
                run.NeedsStandIns()) {
                return {};
            }
            const auto method = refresher.ChooseMethod();
            if (method != RefreshMethod::SKIP) {
                run.Compute();
                run.Write(method);
                written.insert(run.view.Storage().Key());
            }
            if (method != RefreshMethod::SKIP || refresher.MustRecordSkip()) {
                changes.push_back({run.view, job->state, run.result.state});
            }
        }
        if (!changes.empty() && !refreshers.front().run.session.states.Advance(changes)) {
            return {};
        }
        CommitWhole(transaction, *connection, stop);
    } catch (const std::exception &) {
        // Each will meet its own error, if it has one, when it runs by itself.
        return {};
    }
    std::vector<RefreshResult> results;
    for (auto &refresher : refreshers) {
        if (refresher.run.result.outcome == RefreshOutcome::WRITTEN) {
            refresher.run.Settle();
        }
        results.push_back(std::move(refresher.run.result));
    }
    return results;
}

bool IsStale(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    Refresher refresher(services, job, connection, stop);
    const Transaction transaction(connection);
    return !refresher.run.Plan() || refresher.run.NeedsStandIns() || refresher.ChooseMethod() != RefreshMethod::SKIP;
}

} // namespace stoker
