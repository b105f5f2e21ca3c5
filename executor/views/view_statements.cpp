#include "executor/views/view_statements.hpp"

#include "catalog/views/view_graph.hpp"
#include "common/overloaded.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/store.hpp"
#include "executor/views/view_coordinator.hpp"

#include <duckdb/common/exception.hpp>

namespace stoker {

namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds POLL_INTERVAL{100};
//! A pool may have changed hands, or its holder may not have known the view yet.
constexpr std::chrono::seconds RESEND_INTERVAL{1};
//! How long an interrupted statement waits for its change to be undone.
constexpr std::chrono::seconds UNDO_PATIENCE{5};

//! One kind of request, for some views at once. Destroying it withdraws them.
class Inquiry {
public:
    //! With `is_own`, this process answers whoever holds the pool.
    Inquiry(const ViewServices &services, ViewCoordinator &coordinator, const Views &views, RequestKind kind,
            bool is_own = false, bool force = false)
        : services(services), coordinator(coordinator), views(views), answers(views.size()) {
        static std::atomic<uint64_t> last_serial{0};
        const auto version = services.store.Current()->version;
        for (const auto *view : views) {
            requests.push_back({fmt::format("{}/{}", services.cluster.NodeId(), ++last_serial), kind, view->id,
                                is_own ? "" : FoldCase(view->pool), version, force});
        }
    }
    Inquiry(const Inquiry &) = delete;

    ~Inquiry() {
        for (const auto &request : requests) {
            coordinator.Forget(request);
            if (went_remote) {
                services.cluster.Withdraw(REQUEST_TOPIC, request.token);
            }
        }
    }

    //! The answers in the order of the views, up to the first that is an error. Nothing if it was stopped, or ran out
    //! of patience.
    std::optional<std::vector<ViewAnswer>> Await(StatementContext &statement,
                                                 SteadyClock::time_point deadline = SteadyClock::time_point::max()) {
        std::vector<ViewAnswer> received;
        for (SteadyClock::time_point resend_at; received.size() < requests.size();) {
            if (statement.stop.stop_requested() || SteadyClock::now() > deadline) {
                return std::nullopt;
            }
            if (SteadyClock::now() >= resend_at) {
                Send(statement.stop);
                resend_at = SteadyClock::now() + RESEND_INTERVAL;
            }
            const auto &request = requests[received.size()];
            auto &answer = answers[received.size()];
            if (!answer) {
                answer = coordinator.AwaitAnswer(request.token, POLL_INTERVAL, statement.stop);
            }
            if (!answer) {
                statement.progress = coordinator.Progress(request.view_id);
                ReadRemoteAnswers(statement.stop);
            } else if (!received.emplace_back(*answer).error.empty()) {
                break;
            }
        }
        return received;
    }

    bool went_remote = false;

private:
    void Send(const std::stop_token &stop) {
        auto &cluster = services.cluster;
        SyncLakesOf(views, services, coordinator, stop);
        const auto catalog = services.store.Current();
        std::map<std::string, bool> has_worker;
        for (size_t i = 0; i < requests.size(); i++) {
            auto &request = requests[i];
            if (const auto *current = catalog->FindView(views[i]->table);
                current && current->id == request.view_id && !request.pool.empty()) {
                request.pool = FoldCase(current->pool);
            }
            if (answers[i]) {
                continue;
            }
            if (request.pool.empty() || cluster.HoldsPool(request.pool)) {
                coordinator.CatchUpWithParents(*views[i], stop);
                coordinator.Submit(request, false);
                continue;
            }
            if (!has_worker.contains(request.pool)) {
                has_worker[request.pool] = cluster.HasWorkerFor(request.pool, stop);
            }
            if (const auto error = cluster.Error(); error || !has_worker[request.pool]) {
                answers[i] = {error.value_or(NoWorkerReason(request.pool))};
                continue;
            }
            nlohmann::json body = request;
            body["sent"] = SteadyClock::now().time_since_epoch().count();
            cluster.Report(REQUEST_TOPIC, request.token, std::move(body));
            went_remote = true;
        }
        if (went_remote) {
            cluster.Flush(stop);
        }
    }

    void ReadRemoteAnswers(const std::stop_token &stop) {
        if (!went_remote) {
            return;
        }
        const auto key = requests.size() == 1 ? std::optional(requests.front().token) : std::nullopt;
        std::unordered_map<std::string, nlohmann::json> bodies;
        for (auto &report : services.cluster.Reports(ANSWER_TOPIC, key, stop)) {
            bodies[report.key] = std::move(report.body);
        }
        for (size_t i = 0; i < requests.size(); i++) {
            if (const auto body = bodies.find(requests[i].token); body != bodies.end()) {
                answers[i] = body->second.get<ViewAnswer>();
            }
        }
    }

    const ViewServices &services;
    ViewCoordinator &coordinator;
    const Views views;
    std::vector<ViewRequest> requests;
    std::vector<std::optional<ViewAnswer>> answers;
};

class StepRunner {
public:
    StepRunner(StatementContext &statement, const ViewServices &services, ViewCoordinator &coordinator)
        : statement(statement), services(services), coordinator(coordinator), catalog(services.store.Current()) {}

    void operator()(const FinishViewChange &step) {
        std::optional<std::vector<ViewAnswer>> answers;
        const auto *found = catalog->FindView(step.view);
        // The change may have ended, and have been put back, before this step began.
        const auto view = found && found->id == step.view_id
                              ? *found
                              : ViewDefinition{.table = step.view, .id = step.view_id, .pool = step.pool};
        const bool fills = step.change == ViewChange::CREATE;
        {
            Inquiry inquiry(services, coordinator, {&view}, RequestKind::FINISH, !fills);
            answers = inquiry.Await(statement);
            if (inquiry.went_remote && answers) {
                services.store.Reload(statement.stop);
            }
        }
        if (IsUnfinished(step)) {
            Undo(view, fills);
        }
        const auto now_defined = services.store.Current();
        const auto *current = now_defined->FindView(step.view);
        const bool exists = current && current->id == step.view_id;
        if (step.change == ViewChange::DROP ? !exists : exists && current->phase == ViewPhase::READY) {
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

    void operator()(const RequestRefresh &step) {
        const auto kind = step.wait ? RequestKind::REFRESH : RequestKind::QUEUE;
        const auto answer = Ask({&Require(step.view)}, kind, "was not refreshed", step.force).front();
        if (step.wait) {
            statement.rows.push_back(
                {std::string(ToString(answer.skipped ? TaskOutcome::SKIPPED : TaskOutcome::SUCCESS)),
                 std::to_string(answer.written_rows), std::to_string(answer.duration_ms)});
        }
    }

    void operator()(const CancelRefresh &step) { Ask({&Require(step.view)}, RequestKind::CANCEL, "was not cancelled"); }

    void operator()(const WaitForViews &step) {
        const auto *named = step.view ? &Require(*step.view) : nullptr;
        if (named && named->switch_state == ViewSwitch::STOPPED) {
            throw SqlError("materialized view {} is not fresh: it is stopped. Run SYSTEM START VIEW",
                           step.view->Display());
        }
        // Each generation's commits give the next its work.
        for (const auto &generation : Generations(*catalog, named ? Views{named} : AllViews(*catalog))) {
            Ask(generation, RequestKind::WAIT, "is not fresh");
        }
    }

private:
    const ViewDefinition &Require(const TableRef &table) {
        const auto *view = catalog->FindView(table);
        if (!view) {
            throw SqlError("materialized view {} has been dropped", table.Display());
        }
        return *view;
    }

    std::vector<ViewAnswer> Ask(const Views &views, RequestKind kind, std::string_view failure, bool force = false) {
        const auto answers = Inquiry(services, coordinator, views, kind, false, force).Await(statement);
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

    bool IsUnfinished(const FinishViewChange &step) {
        const auto now_defined = services.store.Current();
        const auto *view = now_defined->FindView(step.view);
        const auto phase = step.change == ViewChange::DROP     ? ViewPhase::DROPPING
                           : step.change == ViewChange::RENAME ? ViewPhase::RENAMING
                                                               : ViewPhase::CREATING;
        return view && view->id == step.view_id && view->phase == phase;
    }

    //! The statement's own stop has been used up, so this has a deadline instead.
    void Undo(const ViewDefinition &view, bool is_workers) {
        StatementContext unstoppable;
        const bool has_worker = is_workers && services.cluster.HasWorkerFor(FoldCase(view.pool), {});
        Inquiry inquiry(services, coordinator, {&view}, RequestKind::ABANDON, !has_worker);
        if (inquiry.Await(unstoppable, SteadyClock::now() + UNDO_PATIENCE) && inquiry.went_remote) {
            services.store.Reload({});
        }
    }

    StatementContext &statement;
    const ViewServices &services;
    ViewCoordinator &coordinator;
    const Store::Snapshot catalog;
};

} // namespace

void SyncLakesOf(const Views &views, const ViewServices &services, ViewCoordinator &coordinator,
                 const std::stop_token &stop) {
    std::set<std::string_view> lakes;
    for (const auto *view : views) {
        lakes.insert({LakeIdIn(view->table.database_id), LakeIdIn(view->Storage().database_id)});
        for (const auto &source : view->sources) {
            lakes.insert(LakeIdIn(source.database_id));
        }
    }
    lakes.erase("");
    for (const auto lake : lakes) {
        services.feed.Sync(std::string(lake), stop);
    }
    coordinator.LakesChanged();
}

void RunViewStep(const ViewStep &step, StatementContext &statement, const ViewServices &services,
                 ViewCoordinator &coordinator) {
    std::visit(StepRunner(statement, services, coordinator), step);
}

void ServeRemoteRequest(const ViewRequest &request, const ViewServices &services, ViewCoordinator &coordinator,
                        const std::stop_token &stop) {
    if (services.store.Current()->version < request.catalog_version) {
        services.store.Reload(stop);
    }
    if (const auto view = coordinator.DefinitionOf(request.view_id)) {
        SyncLakesOf({view.get()}, services, coordinator, stop);
        coordinator.CatchUpWithParents(*view, stop);
    }
    coordinator.Submit(request, true);
}

} // namespace stoker
