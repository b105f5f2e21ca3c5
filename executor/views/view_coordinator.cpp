#include "executor/views/view_coordinator.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/store/store.hpp"
#include "executor/views/plan/view_query.hpp"

namespace stoker {

namespace {

constexpr std::chrono::seconds CLOCK_WATCH_INTERVAL{10};
constexpr std::chrono::seconds STATE_PATIENCE{5};
//! How long a worker leaves a change to the process whose statement made it.
constexpr std::chrono::seconds CHANGE_GRACE{5};

bool UsesDatabase(const ViewDefinition &view, const std::function<bool(const std::string &)> &matches) {
    return matches(view.table.database_id) || matches(view.Storage().database_id) ||
           std::ranges::any_of(view.sources, matches, &TableRef::database_id);
}

bool UsesLake(const ViewDefinition &view) {
    return UsesDatabase(view, [](const std::string &id) { return !LakeIdIn(id).empty(); });
}

} // namespace

ViewCoordinator::ViewCoordinator(const ViewServices &services) : services(services) {
    views.catalog = std::make_shared<CatalogSnapshot>();
    services.cluster.OnDutiesChanged([this] {
        const std::scoped_lock lock(mutex);
        EvaluateAll();
    });
    services.cluster.OnReport(
        PARENT_TOPIC, [this](const NodeReport &report) { ParentReported(std::stoll(report.key), report.body); });
}

void ViewCoordinator::Reconcile(const CatalogSnapshot &after) {
    const std::scoped_lock lock(mutex);
    const auto before = std::exchange(views.catalog, std::make_shared<CatalogSnapshot>(after));
    std::set<int64_t> gone;
    std::set<int64_t> touched;
    std::vector<std::shared_ptr<const ViewDefinition>> arrived;
    const auto touch_family = [&](const CatalogSnapshot &catalog, const ViewDefinition &view) {
        for (const auto &relatives : {ParentsOf(catalog, view), ChildrenOf(catalog, view), Views{&view}}) {
            std::ranges::transform(relatives, std::inserter(touched, touched.end()), &ViewDefinition::id);
        }
    };
    Diff(before->views, after.views, [&](const std::string &, const auto *old_view, const auto *new_view) {
        if (old_view) {
            gone.insert((*old_view)->id);
            touched.merge(views.Of(**old_view).blocked);
            lake_users -= UsesLake(**old_view) ? 1 : 0;
        }
        if (new_view) {
            arrived.push_back(*new_view);
            lake_users += UsesLake(**new_view) ? 1 : 0;
            touch_family(after, **new_view);
        } else {
            touch_family(*before, **old_view);
        }
    });
    for (const auto &definition : arrived) {
        gone.erase(definition->id);
        Track(definition);
    }
    std::ranges::for_each(gone, [&](int64_t id) { Untrack(id); });

    if (lake_users == 0) {
        subscription.reset();
        lakes = {};
    } else if (!subscription) {
        subscription = services.feed.Subscribe([this] { LakesChanged(); });
        lakes = services.feed.States();
    }
    if (views.by_id.empty()) {
        clock_watch.reset();
    } else if (!clock_watch) {
        WatchClock(services.clock.Now() - services.clock.Uptime());
    }
    for (const auto id : touched) {
        if (auto *view = views.Find(id)) {
            Evaluate(*view);
        }
    }
}

void ViewCoordinator::Track(const std::shared_ptr<const ViewDefinition> &definition) {
    auto &view = views.by_id[definition->id];
    const auto old = std::exchange(view.definition, definition);
    // One reading of a shared store can bring several statements, even ones that cancel out.
    view.EndBackoff();
    if (old) {
        const bool is_altered = !old->on_commit || (old->query != definition->query && !definition->append);
        view.triggers.commit = definition->on_commit && (view.triggers.commit || is_altered);
    }
    if (old && old->IsAtSameStep(*definition)) {
        return;
    }
    view.abandon_reason.clear();
    if (definition->phase != ViewPhase::READY) {
        std::erase_if(abandoned, [&](const auto &entry) { return entry.first == definition->id; });
        const bool fills = definition->phase == ViewPhase::CREATING && !definition->start_empty;
        if (services.cluster.IsShared() && !fills) {
            view.backoff_until = services.clock.Uptime() + CHANGE_GRACE;
        }
    }
}

void ViewCoordinator::Untrack(int64_t id) {
    auto &view = views.by_id.at(id);
    StopTask(view, Attempt::Stop::WITHDRAWN);
    for (const auto &parked : view.requests) {
        AnswerForMissingView(parked);
    }
    view.is_held = false;
    Publish(view);
    views.by_id.erase(id);
}

void ViewCoordinator::NoteChange(TrackedView &view, bool is_local) {
    if (is_local) {
        view.local_sources = LocalSources::CHANGED;
    }
    if (view.is_held && view.definition->on_commit) {
        // The commit may be the very one that mends it.
        if (view.definition->phase == ViewPhase::READY) {
            view.EndBackoff();
        }
        view.triggers.commit = true;
        Evaluate(view);
    }
}

void ViewCoordinator::NoteChange(const std::string &table_key, bool is_local) {
    std::vector<TrackedView *> readers;
    for (const auto &key : views.catalog->view_links.Users(table_key)) {
        const auto &reader = *ViewByKey(*views.catalog, key);
        // A view that appends to a table which it reads would trigger itself for ever.
        if (reader.Storage().Key() != table_key && std::ranges::count(reader.sources, table_key, &TableRef::Key) != 0) {
            auto &view = views.Of(reader);
            view.triggers.commit = view.triggers.commit || (view.is_held && reader.on_commit);
            readers.push_back(&view);
        }
    }
    for (auto *view : readers) {
        NoteChange(*view, is_local);
    }
}

void ViewCoordinator::TablesChanged(const std::vector<TableRef> &tables) {
    const std::scoped_lock lock(mutex);
    for (const auto &table : tables) {
        if (!table.name.empty()) {
            NoteChange(table.Key(), true);
            // Rows that others put in a TO table go at the next refresh.
            for (const auto &key : views.catalog->view_links.Writers(table.Key())) {
                if (const auto &writer = *ViewByKey(*views.catalog, key); !writer.append) {
                    views.Of(writer).local_sources = LocalSources::CHANGED;
                }
            }
            continue;
        }
        for (auto &[id, view] : views.by_id) {
            if (std::ranges::any_of(view.definition->sources, [&](auto &source) { return IsWithin(source, table); })) {
                NoteChange(view, true);
            }
        }
    }
}

void ViewCoordinator::NoteLakeChanges(const LakeState &before, const LakeState &after) {
    const auto note = [&](const LakeName *name) {
        if (name) {
            NoteChange(TableRef{LakeDatabaseId(after.id), after.alias, name->schema, name->name}.Key(), false);
        }
    };
    Diff(before.names, after.names, [&](const LakeName *old_name, const LakeName *new_name) {
        note(old_name);
        note(new_name);
    });
    Diff(before.tables, after.tables, [&](TableId id, const LakeTable *old_table, const LakeTable *new_table) {
        if (old_table && new_table && old_table->changed_snapshot != new_table->changed_snapshot) {
            note(after.names.FindById(id));
        }
    });
}

void ViewCoordinator::LakesChanged() {
    const std::scoped_lock lock(mutex);
    if (!subscription) {
        return;
    }
    const auto before = std::exchange(lakes, services.feed.States());
    std::set<std::string> came_or_went;
    Diff(before, lakes, [&](const std::string &id, const auto *old_lake, const auto *new_lake) {
        if (old_lake && new_lake && (*old_lake)->epoch == (*new_lake)->epoch) {
            NoteLakeChanges(**old_lake, **new_lake);
            if ((*old_lake)->error == (*new_lake)->error && (*old_lake)->read_only == (*new_lake)->read_only) {
                return;
            }
        }
        came_or_went.insert(LakeDatabaseId(id));
    });
    if (came_or_went.empty()) {
        return;
    }
    for (auto &[id, view] : views.by_id) {
        if (UsesDatabase(*view.definition,
                         [&](const std::string &database) { return came_or_went.contains(database); })) {
            view.triggers.commit = view.is_held && view.definition->on_commit;
            view.EndBackoff();
        }
    }
    EvaluateAll();
}

void ViewCoordinator::DatabasesChanged() {
    const std::scoped_lock lock(mutex);
    for (auto &[id, view] : views.by_id) {
        const auto is_away = [&](const TableRef &table) {
            return LakeIdIn(table.database_id).empty() && FindDatabaseHold(table, false);
        };
        // Anything can happen to a file while it is detached.
        if (is_away(view.definition->Storage())) {
            view.report.state.reset();
        }
        if (is_away(view.definition->Storage()) || std::ranges::any_of(view.definition->sources, is_away)) {
            if (view.local_sources == LocalSources::UNCHANGED) {
                view.local_sources = LocalSources::UNKNOWN;
            }
            view.triggers.commit = view.is_held && view.definition->on_commit;
        }
    }
    EvaluateAll();
}

void ViewCoordinator::ParentReported(int64_t id, ViewReport report) {
    const std::scoped_lock lock(mutex);
    auto *view = views.Find(id);
    if (!view || view->is_held || (report.state && view->report.state && report.state->run < view->report.state->run)) {
        return;
    }
    const auto successes = [](const ViewReport &of) { return of.state ? of.state->run + of.skips : 0; };
    if (view->report.state && successes(report) > successes(view->report)) {
        view->fresh_ticket = ++last_ticket;
    }
    view->report = std::move(report);
    EvaluateWithChildren(*view);
}

void ViewCoordinator::CatchUpWithParents(const ViewDefinition &view, const std::stop_token &stop) {
    if (!services.cluster.IsShared()) {
        return;
    }
    const auto catalog = services.store.Current();
    for (const auto *parent : ParentsOf(*catalog, view)) {
        if (services.cluster.HoldsPool(FoldCase(parent->pool))) {
            continue;
        }
        for (const auto &report : services.cluster.Reports(VIEW_TOPIC, std::to_string(parent->id), stop)) {
            if (report.alive) {
                ParentReported(parent->id, report.body);
            }
        }
    }
}

//! Timers follow the calendar forwards by themselves. When it goes back they would just wait for longer.
void ViewCoordinator::WatchClock(TimePoint start_of_uptime) {
    clock_watch = services.scheduler.After(CLOCK_WATCH_INTERVAL, [this, start_of_uptime] {
        const std::scoped_lock lock(mutex);
        const auto start = services.clock.Now() - services.clock.Uptime();
        if (start < start_of_uptime - std::chrono::seconds(1)) {
            EvaluateAll();
        }
        if (clock_watch) {
            WatchClock(start);
        }
    });
}

void ViewCoordinator::EvaluateAll() {
    for (const auto &[key, definition] : views.catalog->views) {
        Evaluate(views.Of(*definition));
    }
}

std::unordered_map<int64_t, ViewReport> ViewCoordinator::Reports(const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    states_read.wait_for(lock, stop, STATE_PATIENCE, [&] { return unread_states.empty(); });
    std::unordered_map<int64_t, ViewReport> reports;
    for (const auto &[id, view] : views.by_id) {
        if (view.is_held) {
            reports.emplace(id, ReportOf(view));
        }
    }
    return reports;
}

} // namespace stoker
