#include "executor/views/ddl/view_changes.hpp"

#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/store.hpp"
#include "executor/views/ddl/view_build.hpp"
#include "executor/views/refresh/hidden_tables.hpp"
#include "executor/views/refresh/view_session.hpp"

namespace stoker {

namespace {

using CatalogChanges = std::vector<CatalogChange>;

const char *KindOf(const ViewDefinition &view) {
    return view.target ? "VIEW" : "TABLE";
}

bool OwnsState(ViewSession &session, const ViewDefinition &view) {
    // The definition is asked first, since it has no file that could be lost.
    std::optional<int64_t> id;
    if (const auto defined = session.states.ReadDefinition(view, session.services.databases)) {
        id = defined->view.id;
    } else if (const auto stored = session.states.Read(view)) {
        id = stored->view_id;
    }
    return id == view.id || (view.phase == ViewPhase::DROPPING && view.previous && id == view.previous->id);
}

//! A TO view's name may be in another database than its rows and its state, and then needs its own transaction.
void ChangeName(ViewSession &session, std::string_view action, const std::function<void()> &change) {
    session.Transact(session.view.table, [&] {
        session.Announce(session.view.table, action);
        change();
        return true;
    });
}

void CreateNameOfTarget(ViewSession &session) {
    const auto &view = session.view;
    // As few parts as will do, so that it can be read whatever alias the database gets.
    auto target = view.target->Sql();
    if (view.table.database_id == view.target->database_id) {
        const bool same_schema = EqualsIgnoringCase(view.table.schema, view.target->schema);
        target = (same_schema ? "" : QuoteName(view.target->schema) + ".") + QuoteName(view.target->name);
    }
    ChangeName(session, "create", [&] {
        session.connection.Execute(
            fmt::format("CREATE OR REPLACE VIEW {} AS SELECT * FROM {}", view.table.Sql(), target));
        session.SetComment();
    });
}

void Rename(ViewSession &session) {
    const auto &view = session.view;
    auto old_table = view.table;
    old_table.name = view.previous->table.name;
    const auto rename = [&] {
        session.connection.Execute(
            fmt::format("ALTER {} {} RENAME TO {}", KindOf(view), old_table.Sql(), QuoteName(view.table.name)));
    };
    if (view.target && !OwnsState(session, view) && LookUpTable(session.connection, old_table)) {
        ChangeName(session, "rename", rename);
    }
    session.Transact([&] {
        if (OwnsState(session, view)) {
            return false;
        }
        session.Announce(view.Storage(), "rename");
        if (!view.target) {
            rename();
        }
        if (const auto stored = session.states.Read(*view.previous)) {
            RenameHiddenTables(session, *view.previous);
            session.states.Remove(*view.previous);
            session.states.Put(view, *stored);
        }
        return true;
    });
}

//! Without its run state a table is not known to be the view's, and is left alone.
void Drop(ViewSession &session) {
    const auto &view = session.view;
    const auto drop = [&] {
        if (const auto table = LookUpTable(session.connection, view.table);
            table && table->is_view == view.target.has_value()) {
            session.connection.Execute(fmt::format("DROP {} {}", KindOf(view), view.table.Sql()));
        }
    };
    if (view.target && OwnsState(session, view)) {
        ChangeName(session, "drop", drop);
    }
    session.Transact([&] {
        if (!OwnsState(session, view)) {
            return false;
        }
        session.Announce(view.Storage(), "drop");
        if (!view.target) {
            drop();
        }
        DropHiddenTables(session);
        session.states.Remove(view);
        return true;
    });
}

//! No hook sees a background connection's statements.
void NoteNames(ViewSession &session) {
    const auto &view = session.view;
    auto &source = session.services.sources.OfStorage(view.table);
    if (view.target || view.phase != ViewPhase::CREATING) {
        source.NoteWrite(view.table, std::nullopt);
    }
    if (view.phase == ViewPhase::RENAMING) {
        source.NoteWrite({view.table.database_id, view.table.database, view.table.schema, view.previous->table.name},
                         std::nullopt);
    }
}

CatalogChanges Completed(const CatalogSnapshot &, const ViewDefinition &view) {
    return {view.phase == ViewPhase::DROPPING ? Erase(view) : Put("alter", Ready(view))};
}

CatalogChanges PutBack(const CatalogSnapshot &catalog, const ViewDefinition &view) {
    if (!view.previous) {
        return {view.phase == ViewPhase::CREATING ? Erase(view) : Put("alter", Ready(view))};
    }
    CatalogChanges changes;
    if (view.phase == ViewPhase::RENAMING) {
        changes.push_back(Erase(view));
        for (const auto *child : UsersOf(catalog, view)) {
            auto altered = *child;
            std::ranges::replace(altered.depends_on, view.table, view.previous->table);
            changes.push_back(Put("alter", std::move(altered)));
        }
    }
    changes.push_back(Put("alter", *view.previous));
    return changes;
}

//! Does nothing if another process or statement has moved the definition on. Returns whether it was there.
bool Conclude(const ViewServices &services, const ViewDefinition &view, decltype(Completed) &conclusion,
              const std::stop_token &stop) {
    bool was_defined = false;
    const auto edit = [&](const CatalogSnapshot &catalog) {
        const auto *current = catalog.FindView(view.table);
        was_defined = current != nullptr;
        return current && current->IsAtSameStep(view) ? conclusion(catalog, *current) : CatalogChanges();
    };
    const auto concluded = services.store.Update(edit, stop);
    // A DROP TABLE that committed during the change could not drop the view.
    const auto *ready = concluded->FindView(view.table);
    ready = ready || !view.previous ? ready : concluded->FindView(view.previous->table);
    if (ready && ready->phase == ViewPhase::READY) {
        DropIfGone(services, {ready}, stop);
    }
    return was_defined;
}

bool HasFollowed(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    ViewSession session(services, view, connection, stop);
    if (OwnsState(session, session.view) == (view.phase == ViewPhase::DROPPING)) {
        return false;
    }
    if (view.phase == ViewPhase::CREATING && view.target) {
        CreateNameOfTarget(session);
    }
    return true;
}

} // namespace

std::optional<RefreshResult> FinishChange(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    const auto &view = *job.view;
    std::optional<RefreshResult> built;
    auto connection = services.connections.Open(stop);
    ViewSession session(services, view, connection, stop);
    if (view.phase == ViewPhase::CREATING) {
        built = BuildView(services, job, stop);
        if (view.target) {
            CreateNameOfTarget(session);
        }
    } else if (view.phase == ViewPhase::RENAMING) {
        Rename(session);
    } else {
        Drop(session);
    }
    NoteNames(session);
    // Another process may have dropped the view before the build had made anything to drop.
    if (!Conclude(services, view, Completed, stop) && built) {
        ViewSession orphan(services, Ready(view), connection, stop);
        Drop(orphan);
    }
    return built;
}

void AbandonChange(const ViewServices &services, const ViewDefinition &view, bool insist, const std::stop_token &stop) {
    bool has_followed = false;
    try {
        has_followed = HasFollowed(services, view, stop);
    } catch (const std::exception &error) {
        if (!insist || IsInterrupt(error)) {
            throw;
        }
    }
    Conclude(services, view, has_followed ? Completed : PutBack, stop);
}

std::vector<ViewDefinition> DropIfGone(const ViewServices &services, const std::vector<const ViewDefinition *> &views,
                                       const std::stop_token &stop) {
    std::vector<const ViewDefinition *> gone;
    auto connection = services.connections.Open(stop);
    for (const auto *view : views) {
        if (const auto table = services.databases.Locate(view->table); table && !LookUpTable(connection, *table)) {
            gone.push_back(view);
        }
    }
    std::vector<ViewDefinition> dropping;
    const auto edit = [&](const CatalogSnapshot &catalog) {
        dropping.clear();
        CatalogChanges changes;
        for (const auto *view : gone) {
            const auto *current = catalog.FindView(view->table);
            if (current && current->id == view->id && current->phase == ViewPhase::READY) {
                dropping.emplace_back(*current).phase = ViewPhase::DROPPING;
                changes.push_back(Put("drop", dropping.back()));
            }
        }
        return changes;
    };
    if (!gone.empty()) {
        services.store.Update(edit, stop);
    }
    return dropping;
}

void DropTables(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    ViewSession session(services, view, connection, stop);
    Drop(session);
}

void DropState(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    ViewSession session(services, view, connection, stop);
    session.Transact([&] {
        session.Announce(session.view.Storage(), "drop");
        DropHiddenTables(session);
        session.states.Remove(session.view);
        return true;
    });
}

} // namespace stoker
