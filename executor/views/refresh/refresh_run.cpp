#include "executor/views/refresh/refresh_run.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/stale_schemas.hpp"
#include "executor/host/compat/without_inlining.hpp"
#include "executor/host/errors.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/store.hpp"
#include "executor/views/refresh/view_databases.hpp"

namespace stoker {
namespace {

constexpr std::string_view STAGED_ROWS = "temp.main.stoker_staged_rows";
constexpr int MAX_TRIES_WITH_LOST_FILES = 5;
constexpr int MAX_SCHEMA_RELOADS = 3;

//! Another process's clean-up has taken a file that the open transaction wrote for an orphan.
struct NewFileLost : SqlError {
    NewFileLost() : SqlError("another process keeps deleting the view's new files as orphans") {}
};

} // namespace

RefreshRun::RefreshRun(const ViewServices &services, RefreshJob &job, BackgroundConnection &connection,
                       const std::stop_token &stop)
    : session(services, *job.view, connection, stop), view(session.view), services(services), job(job),
      started_at(services.clock.Now()), started_uptime(services.clock.Uptime()), sources(view.sources) {}

RefreshRun::~RefreshRun() {
    job.progress.Follow(nullptr);
}

void RefreshRun::Run(const std::function<RefreshMethod()> &choose, const std::function<bool()> &record) {
    auto &context = *session.connection.Native().context;
    context.config.enable_progress_bar = true;
    context.config.print_progress_bar = false;
    context.config.wait_time = 0;
    job.progress.Follow([&context] { return context.GetQueryProgress().GetPercentage() / 100; });

    session.on_wait = [this](std::string reason) { job.progress.NoteSetback(std::move(reason)); };

    for (int losses = 0, reloads = 0;;) {
        const auto stale_schemas = CountStaleSchemas(*context.db);
        try {
            if (TryOnce(choose, record)) {
                return;
            }
            RecordSources();
        } catch (const NewFileLost &error) {
            if (!maintainer.FallBack(error) && ++losses == MAX_TRIES_WITH_LOST_FILES) {
                throw;
            }
        } catch (const std::exception &error) {
            const bool had_stale_schema =
                CountStaleSchemas(*context.db) != stale_schemas && ++reloads <= MAX_SCHEMA_RELOADS;
            if (IsInterrupt(error) || !(had_stale_schema || maintainer.FallBack(error) || FindLostFiles())) {
                throw;
            }
        }
    }
}

bool RefreshRun::TryOnce(const std::function<RefreshMethod()> &choose, const std::function<bool()> &record) {
    SyncLakes(services, {&view}, session.stop);
    services.sources.remote.SyncForRefresh(view, session.stop);
    bool is_planned = false;
    bool is_committed = false;
    auto method = RefreshMethod::SKIP;
    const auto decide = [&] {
        is_committed = false;
        is_planned = Plan();
        if (is_planned) {
            ComputeStandIns();
        }
        method = is_planned ? choose() : RefreshMethod::SKIP;
        if (method != RefreshMethod::SKIP) {
            Compute();
        }
        return method != RefreshMethod::SKIP;
    };
    const auto write = [&] {
        Write(method);
        is_committed = record();
        // Last of all, since appended rows that are committed without their file cannot be mended.
        if (is_committed && view.Storage().IsInLake() && result.state.written_rows > 0 &&
            HasLostFiles(session, view.Storage())) {
            throw NewFileLost();
        }
        return is_committed;
    };
    if (!TakesOneWriter(services, view.Storage())) {
        session.Transact([&] { return decide() && write(); });
    } else {
        // The rows are computed first, so that only the short swap keeps others from committing.
        Transaction staging(session.connection);
        if (decide()) {
            if (!maintainer.Patches()) {
                session.connection.Execute(
                    fmt::format("CREATE OR REPLACE TEMP TABLE {} AS {}", STAGED_ROWS, plan.select));
                plan.select = fmt::format("SELECT * FROM {}", STAGED_ROWS);
            }
            maintainer.NoteLayouts();
            staging.Commit();
            session.Transact([&] {
                if (LookUpTable(session.connection, view.Storage()).has_value() != seen.table.has_value()) {
                    throw SqlError("{} was created or dropped during the refresh", view.Storage().Display());
                }
                seen.own = view.append ? std::nullopt : VersionOfStorage(session);
                return write();
            });
        }
    }
    if (is_committed) {
        Settle();
    }
    return is_planned;
}

bool RefreshRun::Plan() {
    stand_ins.reset();
    result = {RefreshOutcome::SKIPPED, job.state};
    result.state.stand_ins.clear();
    plan = PlanView(session.connection, services.databases, view);
    return plan.bound.sources == sources;
}

void RefreshRun::ComputeStandIns() {
    const auto behind = view.phase == ViewPhase::CREATING && view.start_empty ? std::vector<ViewDefinition>()
                                                                              : FindAncestorsBehind(session);
    if (!behind.empty()) {
        stand_ins.emplace(session, behind);
    }
    for (const auto &ancestor : behind) {
        if (std::ranges::count(sources, ancestor.Storage()) > 0) {
            result.state.stand_ins.push_back(ReadKey(ancestor.Storage(), view.Storage()));
        }
    }
}

void RefreshRun::Observe(const RunState &last) {
    seen = stoker::Observe(session, plan, last, result.state.stand_ins);
    seen.changes.has_lost_files = has_lost_rows;
    result.state.meaning = plan.meaning;
    result.state.reads = seen.reads;
    result.state.written = seen.own;
}

ViewShape RefreshRun::Shape() const {
    return {.append = view.append,
            .has_run = job.state.run > 0,
            .is_volatile = !plan.bound.unskippable_reason.empty(),
            .columns_fit =
                view.target || (seen.table && seen.table->columns == plan.bound.columns && !SetsPartitioning(view)),
            .is_costly_to_empty =
                !view.target && seen.own && services.sources.OfStorage(view.Storage()).IsCostlyToEmpty(*seen.own)};
}

void RefreshRun::Write(RefreshMethod method) {
    const auto &storage = view.Storage();
    const bool is_creating = view.phase == ViewPhase::CREATING;
    const bool stays_empty = is_creating && view.start_empty;
    session.Announce(storage, is_creating ? "create" : "refresh");
    std::optional<WithoutInlining> in_files;
    if (storage.IsInLake()) {
        in_files.emplace(*session.connection.Native().context);
    }
    const auto select = stays_empty ? fmt::format("SELECT * FROM ({}) LIMIT 0", plan.select) : plan.select;
    method = maintainer.Patches() ? RefreshMethod::PATCH : method;
    const auto written = method == RefreshMethod::PATCH ? maintainer.Patch()
                         : method == RefreshMethod::REBUILD
                             ? RebuildTable(session, select, plan.bound.columns, seen.table)
                         : method == RefreshMethod::APPEND ? AppendRows(session, select)
                                                           : ReplaceRows(session, select);
    if (method == RefreshMethod::REBUILD) {
        seen.own.reset();
    }
    after_commit = written.after_commit;
    const bool is_replaced = method == RefreshMethod::REPLACE && seen.own;
    result.state.written =
        is_replaced ? services.sources.OfStorage(storage).Predict(*seen.own, written.rows) : std::nullopt;
    result.state.written_rows = written.rows;
    maintainer.Finish(result.state);
    result.outcome = RefreshOutcome::WRITTEN;
    if (!stays_empty) {
        result.state.run = job.state.run + 1;
        NoteSuccess();
        const auto &left = result.state.written;
        NoteArrival(method != RefreshMethod::PATCH || written.rows > 0 || !left ||
                    left->row_count != seen.own->row_count);
    }
}

void RefreshRun::NoteArrival(bool has_new_rows) {
    if (!job.has_children || !has_new_rows) {
        return;
    }
    auto since = Earlier(started_at, job.parents_ahead_since);
    for (const auto &source : plan.bound.sources) {
        if (const auto read = job.state.reads.find(ReadKey(source, view.Storage())); read != job.state.reads.end()) {
            since = Earlier(since, services.sources.Of(source).FirstChangeAfter(source, read->second).time);
        }
    }
    result.state.arrivals.Add(result.state.run, *since);
}

void RefreshRun::NoteSuccess() {
    result.state.last_success_time = started_at;
    result.state.last_success_duration = services.clock.Uptime() - started_uptime;
    if (view.schedule && view.schedule->kind == Schedule::Kind::AFTER) {
        result.state.served = services.clock.Now();
    }
}

void RefreshRun::Settle() {
    const auto &storage = view.Storage();
    const auto left = services.sources.OfStorage(storage).NoteWrite(storage, seen.own);
    try {
        for (const auto &sql : after_commit) {
            session.Transact([&] { return session.connection.Execute(sql) >= 0; });
        }
    } catch (const std::exception &error) {
        LogFailure("could not give a view's new table the options of its old one", error);
    }
    if (view.append || result.state.written) {
        return;
    }
    result.state.written = left;
    try {
        if (storage.IsInLake()) {
            RecordNewTable();
        }
    } catch (const std::exception &error) {
        // The rows are right. Without this the next refresh is only not skipped.
        LogFailure("could not record the version of a view's new table", error);
    }
}

//! A lake gives a table its identity as it commits, too late for the run state in that commit.
void RefreshRun::RecordNewTable() {
    auto state = result.state;
    session.Transact([&] {
        state.written = VersionOfStorage(session);
        if (!state.written || state.written->row_count != state.written_rows ||
            state.written->rows_written != state.written_rows) {
            state.written.reset();
            return false;
        }
        session.Announce(view.Storage(), "record the table of");
        if (!session.states.Advance({{view, result.state, state}})) {
            state.written.reset();
        }
        return state.written.has_value();
    });
    result.state = std::move(state);
}

//! Whether it has found a loss that the next try can mend.
bool RefreshRun::FindLostFiles() {
    if (!view.Storage().IsInLake()) {
        return false;
    }
    try {
        const bool lost_rows = !has_lost_rows && !view.append && HasLostFiles(session, view.Storage(), true);
        const bool lost_state = !has_lost_state && HasLostFiles(session, session.states.TableOf(view), true);
        has_lost_rows = has_lost_rows || lost_rows;
        has_lost_state = has_lost_state || lost_state;
        return lost_rows || lost_state;
    } catch (const std::exception &error) {
        LogFailure("could not look for a view's files", error);
        return false;
    }
}

//! A plain view or the search path has come to lead to other tables. Triggers and parents must follow.
void RefreshRun::RecordSources() {
    sources = plan.bound.sources;
    const auto edit = [&](const CatalogSnapshot &catalog) -> std::vector<CatalogChange> {
        const auto *current = catalog.FindView(view.table);
        if (!current || current->id != view.id || current->query != job.view->query) {
            return {};
        }
        auto moved = Located(*current, services.databases);
        moved.sources = sources;
        if (const auto cycle = DescribeCycle(catalog, moved); !cycle.empty()) {
            throw SqlError("the view has come to depend on itself: {}", cycle);
        }
        return {Put("alter", std::move(moved))};
    };
    services.store.Update(edit, session.stop);
}

} // namespace stoker
