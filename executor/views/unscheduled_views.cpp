#include "executor/views/unscheduled_views.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/waiting.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/answers.hpp"
#include "executor/views/ddl/host_lake_views.hpp"
#include "executor/views/refresh/refresher.hpp"
#include "executor/views/refresh/view_databases.hpp"
#include "executor/views/state_reading.hpp"

#include <future>

namespace stoker {
namespace {

RefreshResult Refresh(const ViewServices &services, const ViewDefinition &view, bool force,
                      const std::stop_token &stop) {
    RefreshJob job{{std::make_shared<ViewDefinition>(view), ReadStates(services, {&view}, stop).front(), {force}}};
    auto result = RefreshView(services, job, stop);
    while (result.outcome == RefreshOutcome::OVERTAKEN) {
        job.state = result.state;
        result = RefreshView(services, job, stop);
    }
    return result;
}

//! By the feed's names, so that an ordinary table costs no query.
bool MayBeUnscheduled(const ViewServices &services, const CatalogSnapshot &catalog, const TableRef &table) {
    const auto lake = services.feed.Find(std::string(LakeIdIn(table.database_id)));
    return lake && !catalog.FindView(table) && std::ranges::any_of(OWN_SCHEMAS, [&](const char *schema) {
               return lake->names.Find(schema, StateTableName({table})) != nullptr;
           });
}

bool IsBehind(const ViewServices &services, const ViewDefinition &view, const std::stop_token &stop) {
    const auto state = ReadStates(services, {&view}, stop).front();
    auto reachable = view;
    std::erase_if(reachable.sources, [&](const TableRef &table) {
        return !table.IsInLake() || table.database_id != view.Storage().database_id;
    });
    auto connection = services.connections.Open(stop);
    ViewSession session(services, reachable, connection, stop);
    const Transaction transaction(connection);
    return ChangeOfListedSources(session, state) == Change::MODIFIED;
}

} // namespace

ViewAnswer RefreshUnscheduled(const ViewServices &services, const ViewDefinition &view, bool force,
                              const std::stop_token &stop) {
    const auto pool = services.store.Current()->FindPool(view.pool) ? view.pool : std::string(DEFAULT_POOL);
    if (const auto reason = services.scheduler.HoldReason(pool)) {
        return {*reason};
    }
    const auto result = std::make_shared<RefreshResult>();
    const auto ended = std::make_shared<std::promise<TaskRecord>>();
    auto record = ended->get_future();
    const auto refresh = [services, view, force, result](const std::stop_token &task_stop) {
        try {
            RunGivingWay(services, view, true, task_stop,
                         [&](const std::stop_token &pass) { *result = Refresh(services, view, force, pass); });
        } catch (const std::exception &error) {
            throw std::runtime_error(ErrorText(error));
        }
        return result->outcome == RefreshOutcome::SKIPPED ? TaskOutcome::SKIPPED : TaskOutcome::SUCCESS;
    };
    const auto task = services.scheduler.Submit({.pool = pool,
                                                 .kind = "refresh",
                                                 .target = view.table.Display(),
                                                 .body = refresh,
                                                 .on_end = [ended](const TaskRecord &end) { ended->set_value(end); },
                                                 .method = [result] { return result->state.method; }});
    if (!task) {
        return {"Stoker is closing"};
    }
    const std::stop_callback cancel(stop, [&] { task.Cancel(); });
    const auto end = record.get();
    ThrowIfStopped(stop);
    if (end.outcome == TaskOutcome::FAILED || end.outcome == TaskOutcome::CANCELLED) {
        return {end.error.empty() ? "cancelled" : end.error};
    }
    return AnswerOf(result->state, end.outcome == TaskOutcome::SKIPPED);
}

void RequireUnscheduledAreFresh(const ViewServices &services, const CatalogSnapshot &catalog,
                                const std::optional<Views> &readers, const std::stop_token &stop) {
    HostLakeViews lakes(services, stop);
    auto views = readers ? std::vector<StoredView>() : lakes.Unscheduled(catalog, "");
    std::set<std::string> seen;
    const auto add_parents =
        [&](const std::vector<TableRef> sources) { // NOLINT(performance-unnecessary-value-param): adding moves them.
            for (const auto &table : sources) {
                if (seen.insert(table.Key()).second && MayBeUnscheduled(services, catalog, table)) {
                    if (auto parent = lakes.Find({table}); parent && parent->definition) {
                        views.push_back(*std::move(parent));
                    }
                }
            }
        };
    for (const auto *reader : readers.value_or(Views())) {
        add_parents(reader->sources);
    }
    for (size_t next = 0; next < views.size(); next++) { // NOLINT(modernize-loop-convert): it grows meanwhile.
        const auto view = *views[next].definition;
        if (view.on_commit && IsBehind(services, view, stop)) {
            throw SqlError("materialized view {0} is not fresh: it is unscheduled, and its sources have changed. Run "
                           "SYSTEM START VIEW {0}",
                           view.table.Display());
        }
        if (readers) {
            add_parents(view.sources);
        }
    }
}

} // namespace stoker
