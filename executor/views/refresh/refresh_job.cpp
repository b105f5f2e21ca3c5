#include "executor/views/refresh/refresh_job.hpp"

#include "catalog/views/view_graph.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/store/store.hpp"
#include "executor/views/refresh/view_session.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

namespace stoker {

void LiveProgress::Follow(std::function<double()> new_source) {
    const std::scoped_lock lock(mutex);
    source = std::move(new_source);
}

double LiveProgress::Fraction() const {
    const std::scoped_lock lock(mutex);
    return source ? std::clamp(source(), 0.0, 1.0) : 0;
}

namespace {

constexpr std::string_view STAGED_ROWS = "temp.main.stoker_staged_rows";

//! Names the first column that an APPEND view's table and its query disagree on.
std::string DescribeDifference(const std::vector<ColumnInfo> &stored, const std::vector<ColumnInfo> &wanted) {
    const auto [left, right] = std::ranges::mismatch(stored, wanted);
    const auto describe = [](auto column, auto end) {
        return column == end ? "no column" : fmt::format("column {} {}", QuoteName(column->name), column->type);
    };
    return fmt::format("the query now gives {} where the view has {}", describe(right, wanted.end()),
                       describe(left, stored.end()));
}

//! Of the query as it is stored, which does not follow a lake's alias.
uint64_t DigestOf(const ViewQuery &query, uint64_t meaning) {
    const auto text = fmt::format("{} {} {}", query.text, fmt::join(query.order_by, ","), query.time_zone);
    return XXH3_64bits_withSeed(text.data(), text.size(), meaning);
}

class Refresher {
public:
    Refresher(const ViewServices &services, RefreshJob &job, BackgroundConnection &connection,
              const std::stop_token &stop)
        : services(services), job(job), session(services, *job.view, connection, stop), view(session.view),
          connection(connection), sources(view.sources) {}
    Refresher(const Refresher &) = delete;
    ~Refresher() { job.progress.Follow(nullptr); }

    RefreshResult Refresh() {
        Run([&] { return DecideToWrite(); }, [&] { return Replace(); });
        if (result.outcome == RefreshOutcome::OVERTAKEN) {
            result.state = RequireOwnState();
        } else if (result.outcome == RefreshOutcome::SKIPPED) {
            NoteSkip();
            // In a lake this would cost a snapshot. After a restart the slot is then looked at once more.
            if (job.serves_slot && !lakes.contains(view.Storage().database_id)) {
                session.Transact([&] { return AdvanceState(); });
            }
        }
        return result;
    }

    //! In the caller's transaction, who must also advance the run state. Nothing if its sources have moved.
    std::optional<RefreshResult> WriteRowsOnly() {
        if (!Plan()) {
            return std::nullopt;
        }
        if (DecideToWrite()) {
            WriteRows();
        } else {
            NoteSkip();
        }
        return result;
    }

    RefreshResult Build() {
        session.Transact([&] {
            session.Announce(view.Storage(), "prepare for");
            session.states.Prepare();
            return true;
        });
        Run([&] { return DecideToBuild(); }, [&] { return Create(); });
        return result;
    }

private:
    //! `decide` says whether to `write`, which says whether to commit.
    void Run(const std::function<bool()> &decide, const std::function<bool()> &write) {
        FollowProgress();
        bool is_staged = false;
        for (bool sources_moved = true; sources_moved;) {
            SyncLakes();
            session.Transact([&] {
                sources_moved = !Plan();
                if (sources_moved || !decide()) {
                    return false;
                }
                is_staged = StageIfNeeded();
                return is_staged || write();
            });
            if (sources_moved) {
                RecordSources();
            }
        }
        if (is_staged) {
            session.Transact(write);
        }
    }

    void FollowProgress() {
        auto &context = *connection.Native().context;
        context.config.enable_progress_bar = true;
        context.config.print_progress_bar = false;
        context.config.wait_time = 0;
        job.progress.Follow([&context] { return context.GetQueryProgress().GetPercentage() / 100; });
    }

    //! False if the query no longer reads the tables that the definition lists.
    bool Plan() {
        result = {RefreshOutcome::SKIPPED, job.state};
        query = PlanViewQuery(connection, services.databases, view);
        query.digest = DigestOf(job.view->query, query.digest);
        return query.bound.sources == sources;
    }

    //! Before the transaction begins, so that it reads at least what these states show.
    void SyncLakes() {
        lakes.clear();
        const auto sync = [&](const TableRef &table) {
            const std::string id(LakeIdIn(table.database_id));
            if (!id.empty() && !lakes.contains(table.database_id)) {
                lakes[table.database_id] = services.feed.Sync(id, session.stop);
            }
        };
        std::ranges::for_each(sources, sync);
        sync(view.Storage());
    }

    //! A plain view or the search path has come to lead to other tables. Triggers and parents must follow.
    void RecordSources() {
        sources = query.bound.sources;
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

    //! On SQLite any other commit to the lake fails an open transaction, so only the short swap may be inside ours.
    bool StageIfNeeded() {
        const auto lake = lakes.find(view.Storage().database_id);
        if (lake == lakes.end() || !lake->second || lake->second->locking == LakeLocking::NONE) {
            return false;
        }
        connection.Execute(fmt::format("CREATE OR REPLACE TEMP TABLE {} AS {}", STAGED_ROWS, query.select));
        query.select = fmt::format("SELECT * FROM {}", STAGED_ROWS);
        return true;
    }

    //! Puts the lakes' present snapshots in the state, and says whether a source has changed since those it had.
    bool NoteLakeReads() {
        const auto before = std::exchange(result.state.lake_reads, {});
        bool changed = false;
        const auto note = [&](const TableRef &table) {
            const auto &lake = lakes.at(table.database_id);
            const auto *name = lake && lake->error.empty() ? lake->names.Find(table.schema, table.name) : nullptr;
            if (!name) {
                changed = true;
                return;
            }
            const auto read = before.find(table.Key());
            // Of a TO table only its identity counts, or the view's own writes would be changes.
            const auto *files = table == view.Storage() ? nullptr : lake->tables.Find(name->id);
            changed = changed || read == before.end() || read->second.table_id != name->id ||
                      read->second.snapshot > lake->snapshot_id ||
                      (files && files->changed_snapshot > read->second.snapshot);
            result.state.lake_reads[table.Key()] = {name->id, lake->snapshot_id};
        };
        for (const auto &source : sources) {
            if (lakes.contains(source.database_id)) {
                note(source);
            }
        }
        if (view.target && lakes.contains(view.target->database_id)) {
            note(*view.target);
        }
        return changed;
    }

    [[nodiscard]] bool LocalSourcesChanged() const {
        if (job.local_sources != LocalSources::UNKNOWN) {
            return job.local_sources == LocalSources::CHANGED;
        }
        // In doubt, replacing is safe and appending is not.
        const auto is_local = [&](const TableRef &table) { return !lakes.contains(table.database_id); };
        return !view.append && (std::ranges::any_of(sources, is_local) || (view.target && is_local(*view.target)));
    }

    bool DecideToWrite() {
        stored_table = LookUpTable(connection, view.Storage());
        if (!stored_table) {
            throw SqlError("the view's table {} is gone. Drop the view, or create it again with OR REPLACE",
                           view.table.Display());
        }
        const bool changed = NoteLakeReads() || LocalSourcesChanged();
        if (job.only_if_changed) {
            return changed || (!view.append && query.digest != job.state.digest);
        }
        return changed || job.force || view.append || job.state.run == 0 || query.digest != job.state.digest ||
               !query.bound.unskippable_reason.empty();
    }

    bool DecideToBuild() {
        const auto stored = session.states.Read(view);
        if (stored && stored->view_id == view.id) {
            result = {RefreshOutcome::OVERTAKEN, *stored};
            return false;
        }
        const auto taken = LookUpTable(connection, view.table);
        if (taken && !view.previous && !(view.or_replace && stored)) {
            throw SqlError("{} is a plain {}, not a materialized view. Drop it, or choose another name",
                           view.table.Display(), taken->is_view ? "view" : "table");
        }
        NoteLakeReads();
        return true;
    }

    int64_t CreateTable(std::string_view suffix = {}) {
        const auto sql =
            fmt::format("CREATE OR REPLACE TABLE {} AS SELECT * FROM ({}){}", view.table.Sql(), query.select, suffix);
        const auto created = connection.Query(sql);
        session.SetComment();
        return created->RowCount() == 0 ? 0 : created->GetValue(0, 0).GetValue<int64_t>();
    }

    int64_t InsertRows() {
        const auto table = view.Storage().Sql();
        if (!view.append) {
            connection.Execute("DELETE FROM " + table);
        }
        return connection.Execute(
            fmt::format("INSERT INTO {}{} ({})", table, view.target ? " BY NAME" : "", query.select));
    }

    void WriteRows() {
        session.Announce(view.Storage(), "refresh");
        const bool fits = view.target || stored_table->columns == query.bound.columns;
        if (!fits && view.append) {
            throw SqlError("{}. Cast it in the query, with ALTER MATERIALIZED VIEW ... MODIFY QUERY",
                           DescribeDifference(stored_table->columns, query.bound.columns));
        }
        NoteWritten(fits ? InsertRows() : CreateTable());
    }

    bool AdvanceState() { return session.states.Advance({{view, job.state.run, result.state}}); }

    bool Replace() {
        WriteRows();
        if (!AdvanceState()) {
            result.outcome = RefreshOutcome::OVERTAKEN;
        }
        return result.outcome == RefreshOutcome::WRITTEN;
    }

    bool Create() {
        // A staged build has left the transaction in which it decided.
        if (!DecideToBuild()) {
            return false;
        }
        session.Announce(view.Storage(), "create");
        if (!view.start_empty) {
            NoteWritten(view.target ? InsertRows() : CreateTable());
        } else if (!view.target) {
            CreateTable(" LIMIT 0");
        }
        result.state.digest = query.digest;
        session.states.Put(view, result.state);
        return true;
    }

    void NoteSuccess() {
        result.state.last_success_time = started_at;
        result.state.last_success_duration = services.clock.Uptime() - started_uptime;
        if (view.schedule && view.schedule->kind == Schedule::Kind::AFTER) {
            result.state.served = services.clock.Now();
        }
    }

    void NoteWritten(int64_t rows) {
        NoteSuccess();
        result.outcome = RefreshOutcome::WRITTEN;
        result.state.run = job.state.run + 1;
        result.state.written_rows = rows;
        result.state.digest = query.digest;
    }

    void NoteSkip() {
        if (job.state.run > 0) {
            NoteSuccess();
        }
    }

    RunState RequireOwnState() {
        const auto stored = session.states.Read(view);
        if (!stored || stored->view_id != view.id || stored->run == job.state.run) {
            throw SqlError("{}. Drop the view, and create it again",
                           stored ? "another definition has taken over the view's table"
                                  : "the view's run state is gone");
        }
        return *stored;
    }

    const ViewServices &services;
    RefreshJob &job;
    const TimePoint started_at = services.clock.Now();
    const Duration started_uptime = services.clock.Uptime();
    ViewSession session;
    const ViewDefinition &view;
    BackgroundConnection &connection;
    std::vector<TableRef> sources;
    //! By database id. Null for one that cannot be read.
    std::map<std::string, std::shared_ptr<const LakeState>> lakes;
    PlannedQuery query;
    std::optional<TableInfo> stored_table;
    RefreshResult result;
};

} // namespace

RefreshResult RefreshView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    return Refresher(services, job, connection, stop).Refresh();
}

std::vector<RefreshResult> RefreshTogether(const ViewServices &services, const std::vector<RefreshJob *> &jobs,
                                           const std::stop_token &stop) {
    try {
        auto connection = services.connections.Open(stop);
        Transaction transaction(connection);
        std::vector<RefreshResult> results;
        results.reserve(jobs.size());
        std::vector<StateChange> changes;
        for (auto *job : jobs) {
            auto result = Refresher(services, *job, connection, stop).WriteRowsOnly();
            if (!result) {
                return {};
            }
            results.push_back(*std::move(result));
            if (results.back().outcome == RefreshOutcome::WRITTEN || job->serves_slot) {
                changes.push_back({*job->view, job->state.run, results.back().state});
            }
        }
        const auto storage = services.databases.Locate(jobs.front()->view->Storage());
        if (!storage || (!changes.empty() && !RunStateTable(connection, *storage).Advance(changes))) {
            return {};
        }
        CommitWhole(transaction, connection, stop);
        return results;
    } catch (const std::exception &) {
        // Each will meet its own error, if it has one, when it runs by itself.
        return {};
    }
}

RefreshResult BuildView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    return Refresher(services, job, connection, stop).Build();
}

} // namespace stoker
