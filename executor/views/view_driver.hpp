#pragma once

#include "catalog/views/view_graph.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/source_cursor.hpp"
#include "executor/views/control/view_machine.hpp"
#include "executor/views/inspection_queue.hpp"
#include "executor/views/refresh/group_commit.hpp"

namespace stoker {

//! Joins the ViewMachine to the world: it gives the machine its events, and carries out the effects. It decides
//! nothing. Thread-safe, and it calls neither DuckDB nor a server while it holds the machine.
class ViewDriver {
public:
    using RemoteAnswerer = std::function<void(const std::string &token, const ViewAnswer &)>;

    ViewDriver(const ViewServices &services, RemoteAnswerer answer_remote);

    void Send(const Event &event);
    void Reconcile(const CatalogSnapshot &after);
    //! Passes on what has become known of the sources. Quick.
    void PullNews();
    //! The same, once the sources of these views have been read up to now, as far as such a request needs.
    void CatchUpWithSources(const Views &views, RequestKind kind, const std::stop_token &stop);
    //! Asks the store for the latest on those of the view's parents that other processes refresh.
    void CatchUpWithParents(const ViewDefinition &view, const std::stop_token &stop);

    //! For this process's own request. Does nothing if it has been answered, or if another process must answer.
    void Submit(const ViewRequest &request);
    //! Takes nothing away. It waits up to `patience`, in real time.
    std::optional<ViewAnswer> AwaitAnswer(const std::string &token, Duration patience, const std::stop_token &stop);
    //! Drops the request and its answer.
    void Forget(const ViewRequest &request);

    //! Of the views that this process refreshes, by id. It waits briefly for run states that are being read.
    std::unordered_map<int64_t, ViewReport> Reports(const std::stop_token &stop);
    //! Of a running task, from 0 to 1. Else negative.
    double Progress(int64_t view_id);
    //! Nothing unless this process refreshes the view, and is not doing so now.
    std::optional<RunState> StateAtRest(int64_t view_id);
    //! Null for a miss.
    std::shared_ptr<const ViewDefinition> DefinitionOf(int64_t view_id);

private:
    struct ViewTask;

    void Handle(const Event &event) STOKER_REQUIRES(mutex);
    void Apply(const effect::QueueTask &queue) STOKER_REQUIRES(mutex);
    void Apply(const effect::RunTask &run) STOKER_REQUIRES(mutex);
    void Apply(const effect::StopTask &stop) STOKER_REQUIRES(mutex);
    void Apply(const effect::SetTimer &set) STOKER_REQUIRES(mutex);
    void Apply(const effect::Inspect &inspect) STOKER_REQUIRES(mutex);
    void Apply(const effect::Answer &answer) STOKER_REQUIRES(mutex);
    void Apply(const effect::Publish &publish) STOKER_REQUIRES(mutex);
    [[nodiscard]] double ProgressOf(int64_t view_id) const STOKER_REQUIRES(mutex);
    //! Adds what only its task knows: how far it has come, and what it waits for.
    [[nodiscard]] ViewReport WithLiveParts(int64_t view_id, ViewReport report) const STOKER_REQUIRES(mutex);
    void KeepTicking(TimePoint start_of_uptime) STOKER_REQUIRES(mutex);

    TaskOutcome Run(ViewTask &task, const std::stop_token &stop);
    void End(ViewTask &task, const TaskRecord &record);
    //! Whether the task failed because its view or one of its databases changed under it.
    bool WasUndermined(const ViewTask &task, const std::stop_token &stop);

    const ViewServices &services;
    const RemoteAnswerer answer_remote;
    GroupCommit group_commit{services};
    InspectionQueue inspections;

    //! Keeps news in order. It is taken before `mutex`.
    Mutex news_mutex;
    SourceCursor cursor STOKER_GUARDED_BY(news_mutex);
    //! Held only while a view uses a lake.
    LakeFeed::Subscription subscription STOKER_GUARDED_BY(news_mutex);
    size_t lake_users STOKER_GUARDED_BY(news_mutex) = 0;

    Mutex mutex;
    ViewMachine machine STOKER_GUARDED_BY(mutex);
    std::unordered_map<Ticket, std::shared_ptr<ViewTask>> tasks STOKER_GUARDED_BY(mutex);
    std::unordered_map<int64_t, Timer> timers STOKER_GUARDED_BY(mutex);
    std::optional<Timer> ticker STOKER_GUARDED_BY(mutex);
    std::unordered_map<std::string, ViewAnswer> answers STOKER_GUARDED_BY(mutex);
    std::condition_variable_any answered;
};

} // namespace stoker
