#include "executor/views/ddl/view_build.hpp"

#include "common/sql_error.hpp"

namespace stoker {
namespace {

class Builder {
public:
    Builder(const ViewServices &services, RefreshJob &job, BackgroundConnection &connection,
            const std::stop_token &stop)
        : run(services, job, connection, stop), session(run.session), view(run.view) {}

    RefreshResult Build() {
        session.Transact([&] {
            session.Announce(view.Storage(), "prepare for");
            session.states.Prepare();
            return true;
        });
        if (!view.keeps_rows || !TakeOverRows()) {
            run.Run([&] { return ChooseMethod(); }, [&] { return RecordState(); });
        }
        return run.result;
    }

private:
    //! False if there is no run state to take over.
    bool TakeOverRows() {
        std::optional<RunState> stored;
        session.Transact([&] {
            stored = session.states.Read(view);
            if (!stored) {
                return false;
            }
            run.result = {RefreshOutcome::OVERTAKEN, *stored};
            run.result.state.view_id = view.id;
            if (stored->view_id == view.id) {
                return false;
            }
            session.Announce(view.Storage(), "take over");
            if (!session.states.Advance({{view, *stored, run.result.state}})) {
                throw SqlError("its run state is damaged. Drop the view, and create it again");
            }
            session.states.WriteDefinition(view);
            return true;
        });
        if (stored) {
            session.UpdateLakeDefinition();
        }
        return stored.has_value();
    }

    //! Whether another process has built it. Throws if the name has gone to a table that is not to be replaced.
    bool IsBuilt() {
        const auto stored = run.has_lost_state ? std::nullopt : session.states.Read(view);
        if (stored && stored->view_id == view.id) {
            run.result = {RefreshOutcome::OVERTAKEN, *stored};
            return true;
        }
        // The transaction's own new table does not count.
        if (is_name_taken && !view.previous && !(view.or_replace && (stored || run.has_lost_state))) {
            throw SqlError("{} is a plain {}, not a materialized view. Drop it, or choose another name",
                           view.table.Display(), is_name_a_view ? "view" : "table");
        }
        return false;
    }

    RefreshMethod ChooseMethod() {
        const auto taken = LookUpTable(session.connection, view.table);
        is_name_taken = taken.has_value();
        is_name_a_view = taken && taken->is_view;
        if (IsBuilt()) {
            return RefreshMethod::SKIP;
        }
        run.Observe({});
        if (view.target && (view.append || view.start_empty)) {
            return RefreshMethod::APPEND;
        }
        // The first rows of an APPEND view replace those of the view that had its name.
        auto shape = run.Shape();
        shape.append = false;
        return Choose(shape, {.force = true}, run.seen.changes);
    }

    bool RecordState() {
        // Rows that were staged are written in another transaction than the one that chose.
        if (IsBuilt()) {
            return false;
        }
        if (!view.target) {
            session.SetComment(view.previous && view.previous->comment);
        }
        session.states.Put(view, run.result.state);
        return true;
    }

    RefreshRun run;
    ViewSession &session;
    const ViewDefinition &view;
    bool is_name_taken = false;
    bool is_name_a_view = false;
};

} // namespace

RefreshResult BuildView(const ViewServices &services, RefreshJob &job, const std::stop_token &stop) {
    auto connection = services.connections.Open(stop);
    return Builder(services, job, connection, stop).Build();
}

} // namespace stoker
