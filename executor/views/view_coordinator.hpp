#pragma once

#include "executor/scheduler/clock.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/views/control/refresh_policy.hpp"
#include "executor/views/refresh/group_commit.hpp"

#include <condition_variable>
#include <deque>

namespace stoker {

//! The one owner of views' changing state. Each event updates a TrackedView and evaluates it, which starts a task,
//! sets a timer or answers a request. Thread-safe. It runs no SQL under its lock.
class ViewCoordinator {
public:
    explicit ViewCoordinator(const ViewServices &services);

    // Events: view_coordinator.cpp
    void Reconcile(const CatalogSnapshot &after);
    void TablesChanged(const std::vector<TableRef> &tables);
    void LakesChanged();
    void DatabasesChanged();
    //! Asks the store for the latest on those of the view's parents that other processes refresh.
    void CatchUpWithParents(const ViewDefinition &view, const std::stop_token &stop);
    //! Of the views that this process refreshes, by id. It waits briefly for run states that are being read.
    std::unordered_map<int64_t, ViewReport> Reports(const std::stop_token &stop);

    // Requests: view_requests.cpp
    //! Does nothing if another process must answer. A remote request's answer is also reported to the cluster.
    void Submit(const ViewRequest &request, bool is_remote);
    //! Takes nothing away. It waits for an answer up to `patience`, in real time.
    std::optional<ViewAnswer> AwaitAnswer(const std::string &token, Duration patience, const std::stop_token &stop);
    //! Drops the request and its answer, and stops a refresh that nothing else wants.
    void Forget(const ViewRequest &request);
    //! Of a running task, from 0 to 1. Else negative.
    double Progress(int64_t view_id);
    //! Null for a miss.
    std::shared_ptr<const ViewDefinition> DefinitionOf(int64_t view_id);

private:
    //! Why a view is not running. `is_lasting` if waiting for it could take for ever.
    struct Hold {
        ViewActivity activity = ViewActivity::SCHEDULED;
        std::string reason;
        bool is_lasting = false;
    };

    // view_coordinator.cpp
    void Track(const std::shared_ptr<const ViewDefinition> &definition);
    void Untrack(int64_t id);
    void NoteChange(const std::string &table_key, bool is_local);
    void NoteChange(TrackedView &view, bool is_local);
    void NoteLakeChanges(const LakeState &before, const LakeState &after);
    void ParentReported(int64_t id, ViewReport report);
    void WatchClock(TimePoint start_of_uptime);
    void EvaluateAll();

    // view_evaluation.cpp
    void Evaluate(TrackedView &view, bool inherits_place = false);
    //! First the views that wait for it, so that they get its slot before it does.
    void EvaluateWithChildren(TrackedView &view, bool inherits_place = false);
    void TakeOrRelease(TrackedView &view);
    Hold EvaluateChange(TrackedView &view);
    Hold EvaluateRefresh(TrackedView &view, bool inherits_place);
    Hold EvaluateAttempt(TrackedView &view);
    Hold EvaluateDue(TrackedView &view, const Turn &turn, bool inherits_place);
    std::optional<Hold> FindDatabaseHold(const TableRef &table, bool to_write);
    std::optional<Hold> FindDatabaseHold(const ViewDefinition &view);
    bool IsBackingOff(TrackedView &view);
    std::function<void()> EvaluateLater(const TrackedView &view);
    void Publish(const TrackedView &view);
    static ViewReport ReportOf(const TrackedView &view);

    // view_tasks.cpp
    void StartTask(TrackedView &view, Attempt::Purpose purpose, bool inherits_place = false);
    static void StopTask(TrackedView &view, Attempt::Stop stop);
    TaskOutcome RunTask(Attempt &attempt, const std::stop_token &stop);
    bool BeginTask(Attempt &attempt);
    void EndTask(Attempt &attempt, const TaskRecord &record);
    void EndChange(TrackedView &view, const Attempt &attempt, const TaskRecord &record);
    void EndRefresh(TrackedView &view, const Attempt &attempt, const TaskRecord &record);
    void NoteSuccess(TrackedView &view, const Attempt &attempt);
    void NoteFailure(TrackedView &view, const Attempt &attempt, const std::string &error);
    void GiveUpTurn(TrackedView &view);
    void AdoptState(TrackedView &view, RunState state);
    void RequestState(const ViewDefinition &view);
    void LoadStates(const std::string &database_id, const std::stop_token &stop);

    // view_requests.cpp
    void Answer(const ParkedRequest &parked, const ViewAnswer &answer);
    void AnswerIf(TrackedView &view, const std::function<bool(const ParkedRequest &)> &selects,
                  const ViewAnswer &answer);
    void AnswerAll(TrackedView &view, RequestKind kind, const std::string &error);
    void AnswerForMissingView(const ParkedRequest &parked);
    void Abandon(TrackedView &view, std::string reason);
    [[nodiscard]] std::string WhyAbandoned(int64_t view_id) const;

    const ViewServices services;
    GroupCommit group_commit{services};
    std::mutex mutex;
    TrackedViews views;
    Ticket last_ticket = 0;

    //! Subscribed only while a view uses a lake.
    LakeFeed::Subscription subscription;
    size_t lake_users = 0;
    LakeStates lakes;

    //! The views whose run state is wanted, by database. A database is here while a task reads for it.
    std::map<std::string, std::set<int64_t>> unread_states;
    std::condition_variable_any states_read;
    std::optional<Timer> clock_watch;

    std::unordered_map<std::string, ViewAnswer> answers;
    std::condition_variable_any answered;
    //! Each forgets the answer to another process.
    std::unordered_map<std::string, Timer> answer_timers;
    //! The latest changes that were given up. A statement may ask after its view has gone.
    std::deque<std::pair<int64_t, std::string>> abandoned;
};

} // namespace stoker
