#include "executor/views/control/source_changes.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "executor/views/control/attempts.hpp"
#include "executor/views/control/evaluation.hpp"

#include <algorithm>

namespace stoker {
namespace {

//! Gathers the views to evaluate. That comes last, so that no child starts before its parent is known to be due.
class NewsReader {
public:
    explicit NewsReader(Transition &step) : step(step), views(step.views) {}

    void Read(const SourceNews &news) {
        const bool databases_differ = news.databases != views.databases;
        if (databases_differ) {
            ReadDatabases(std::exchange(views.databases, news.databases));
        }
        std::ranges::for_each(news.tables, [&](const TableNews &table) { ReadTable(table); });
        if (news.redefines) {
            DoubtIf([](const TableRef &) { return true; });
        }
        if (databases_differ) {
            EvaluateAll(step);
            return;
        }
        for (const auto &[key, view] : concerned) {
            Evaluate(step, *view);
        }
    }

private:
    void ReadDatabases(const DatabaseStates &before) {
        const auto state_in = [](const DatabaseStates &databases, const TableRef &table) {
            const auto found = databases.find(table.database_id);
            return found == databases.end() ? std::nullopt : std::optional(found->second);
        };
        const auto differs = [&](const TableRef &table) {
            return state_in(before, table) != state_in(views.databases, table);
        };
        const bool has_new_database = std::ranges::any_of(
            views.databases, [&](const auto &database) { return !before.contains(database.first); });
        for (auto &[id, view] : views.by_id) {
            // A query can need a database that it reads no table of, for a macro or a type.
            if (has_new_database) {
                view.EndBackoff();
            }
            const auto &definition = *view.definition;
            const auto was = state_in(before, definition.Storage());
            const auto is = state_in(views.databases, definition.Storage());
            // Its run state may be another now. A lake that has only gone away keeps its last known status.
            if (view.is_ours && is && (!was || was->epoch != is->epoch)) {
                view.report.state.reset();
                view.inspection = 0;
            } else if (is && was && was->epoch != is->epoch) {
                view.may_have_gone_back = true;
            }
            if (differs(definition.table) || differs(definition.Storage()) ||
                std::ranges::any_of(definition.sources, differs)) {
                view.triggers.check = view.is_ours && view.FollowsCommits();
                view.triggers.since.reset();
                view.EndBackoff();
            }
        }
    }

    void ReadTable(const TableNews &news) {
        const auto &table = news.table;
        if (table.name.empty()) {
            for (auto &[id, view] : views.by_id) {
                if (std::ranges::any_of(view.definition->sources, [&](auto &read) { return IsWithin(read, table); })) {
                    Trigger(view);
                }
            }
            return;
        }
        const auto table_key = table.Key();
        for (const auto &key : views.catalog->view_links.Users(table_key)) {
            ReadForUser(news, table_key, views.Of(*ViewByKey(*views.catalog, key)));
        }
        // Not for a TO table: the user may write to that, and a refresh would make the next such write conflict.
        const auto *owner = ViewByKey(*views.catalog, table_key);
        if (owner && !owner->target && !owner->append && !news.is_by_refresh && !news.is_layout_only) {
            Doubt(views.Of(*owner));
        }
        if (news.is_newly_named) {
            DoubtIf([&](const TableRef &read) { return EqualsIgnoringCase(read.name, table.name) && read != table; });
        }
    }

    void ReadForUser(const TableNews &news, const std::string &table_key, TrackedView &view) {
        const auto &user = *view.definition;
        // A view that appends to a table which it reads would trigger itself for ever.
        if (user.Storage().Key() == table_key || std::ranges::count(user.sources, table_key, &TableRef::Key) == 0) {
            return;
        }
        if (!news.is_layout_only) {
            Trigger(view);
        } else if (view.attempt || (view.report.state && ReadsLayout(*view.report.state))) {
            Doubt(view);
        }
    }

    static bool ReadsLayout(const RunState &state) {
        return std::ranges::any_of(state.reads, [](const auto &read) { return read.second.layout.has_value(); });
    }

    void Trigger(TrackedView &view) {
        if (!view.is_ours || !view.FollowsCommits()) {
            return;
        }
        // The commit may be the very one that mends it.
        if (view.definition->phase == ViewPhase::READY) {
            view.EndBackoff();
        }
        if (!view.triggers.check) {
            view.triggers.since = step.moment.now;
        }
        view.triggers.check = view.triggers.saw_commit = true;
        concerned[view.definition->Key()] = &view;
    }

    void Doubt(TrackedView &view) {
        if (view.is_ours && view.FollowsCommits() && view.definition->phase != ViewPhase::DROPPING) {
            view.Doubt(InspectionKind::FRESHNESS);
            if (view.definition->phase == ViewPhase::READY) {
                view.EndBackoff();
            }
            concerned[view.definition->Key()] = &view;
        }
    }

    void DoubtIf(const std::function<bool(const TableRef &)> &is_doubtful_source) {
        for (auto &[id, view] : views.by_id) {
            if (std::ranges::any_of(view.definition->sources, is_doubtful_source)) {
                Doubt(view);
            }
        }
    }

    Transition &step;
    TrackedViews &views;
    //! By key, so that the order does not depend on addresses.
    std::map<std::string, TrackedView *> concerned;
};

} // namespace

void FollowSources(Transition &step, const SourceNews &news) {
    NewsReader(step).Read(news);
}

} // namespace stoker
