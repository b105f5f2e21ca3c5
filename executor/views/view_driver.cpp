#include "executor/views/view_driver.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/report_reading.hpp"
#include "executor/host/errors.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/run_state_json.hpp"
#include "executor/views/ddl/view_changes.hpp"
#include "executor/views/refresh/view_databases.hpp"

namespace stoker {
namespace {

constexpr std::chrono::seconds TICK_INTERVAL{10};

const char *KindOf(ViewPhase phase) {
    switch (phase) {
    case ViewPhase::CREATING:
        return "create";
    case ViewPhase::READY:
        return "refresh";
    case ViewPhase::RENAMING:
        return "rename";
    case ViewPhase::DROPPING:
        return "drop";
    }
    return "";
}

} // namespace

struct ViewDriver::ViewTask {
    effect::QueueTask queued;
    TaskHandle handle;
    //! These are set under the lock as it starts, and then belong to its thread.
    std::optional<effect::RunTask> run;
    DatabaseStates databases;
    RefreshJob job;
    std::optional<RefreshResult> result;
    bool was_undermined = false;
};

ViewDriver::ViewDriver(const ViewServices &services, RemoteAnswerer answer_remote)
    : services(services), answer_remote(std::move(answer_remote)),
      inspections(services, [this](const event::Inspected &inspected) { Send(inspected); }),
      cursor(services.databases, services.feed, services.sources) {
    services.sources.remote.Listen([this] { PullNews(); });
    services.cluster.OnDutiesChanged([this] { Send(event::ReviewAll()); });
    services.cluster.OnReport(PARENT_TOPIC, [this](const NodeReport &report) {
        Send(event::ParentReported{std::stoll(report.key), FromJson<ViewReport>(report.body)});
    });
}

void ViewDriver::Send(const Event &event) {
    const Lock lock(mutex);
    Handle(event);
}

void ViewDriver::Handle(const Event &event) {
    const Moment moment{services.clock.Now(), services.clock.Uptime(), services.cluster.IsShared(),
                        [&](const std::string &pool) { return services.cluster.HoldsPool(FoldCase(pool)); },
                        [&](const std::string &pool) { return services.scheduler.HoldReason(pool); }};
    const auto effects = machine.On(event, moment);
    // Answers come last, so that whoever gets one finds the view's status as new as it.
    for (const bool takes_answers : {false, true}) {
        for (const auto &effect : effects) {
            if (std::holds_alternative<effect::Answer>(effect) == takes_answers) {
                std::visit([&](const auto &one) STOKER_REQUIRES(mutex) { Apply(one); }, effect);
            }
        }
    }
}

void ViewDriver::Reconcile(const CatalogSnapshot &after) {
    const Lock news_lock(news_mutex);
    auto news = cursor.Advance();
    const Lock lock(mutex);
    Diff(machine.Views().catalog->views, after.views,
         [&](const std::string &, const auto *old_view, const auto *view) STOKER_REQUIRES(news_mutex) {
             lake_users +=
                 (view && !LakesOf(**view).empty() ? 1 : 0) - (old_view && !LakesOf(**old_view).empty() ? 1 : 0);
         });
    if (lake_users == 0) {
        subscription.reset();
    } else if (!subscription) {
        subscription = services.feed.Subscribe([this] { PullNews(); });
    }
    Handle(event::SourcesChanged{std::move(news)});
    Handle(event::CatalogChanged{std::make_shared<CatalogSnapshot>(after)});
    if (after.views.empty()) {
        ticker.reset();
    } else if (!ticker) {
        KeepTicking(services.clock.Now() - services.clock.Uptime());
    }
}

void ViewDriver::PullNews() {
    const Lock lock(news_mutex);
    Send(event::SourcesChanged{cursor.Advance()});
}

void ViewDriver::CatchUpWithSources(const Views &views, RequestKind kind, const std::stop_token &stop) {
    // The other requests must work while a source is down.
    for (const auto *view : kind == RequestKind::REFRESH || kind == RequestKind::WAIT ? views : Views()) {
        services.sources.remote.SyncForStatement(*view, stop);
    }
    SyncLakes(services, views, stop);
    PullNews();
}

void ViewDriver::CatchUpWithParents(const ViewDefinition &view, const std::stop_token &stop) {
    if (!services.cluster.IsShared()) {
        return;
    }
    const auto catalog = services.store.Current();
    for (const auto *parent : ParentsOf(*catalog, view)) {
        if (services.cluster.HoldsPool(FoldCase(parent->pool))) {
            continue;
        }
        ForEachReport(services.cluster.Reports(VIEW_TOPIC, std::to_string(parent->id), stop), [&](const auto &report) {
            if (report.alive) {
                Send(event::ParentReported{parent->id, FromJson<ViewReport>(report.body)});
            }
        });
    }
}

void ViewDriver::KeepTicking(TimePoint start_of_uptime) {
    ticker = services.scheduler.After(TICK_INTERVAL, [this, start_of_uptime] {
        const Lock lock(mutex);
        const auto start = services.clock.Now() - services.clock.Uptime();
        // Timers follow the calendar forwards by themselves. When it goes back they would just wait for longer.
        if (start < start_of_uptime - std::chrono::seconds(1)) {
            Handle(event::ReviewAll());
        }
        Handle(event::Tick());
        if (ticker) {
            KeepTicking(start);
        }
    });
}

void ViewDriver::Apply(const effect::QueueTask &queue) {
    const auto task = tasks[queue.task] = std::make_shared<ViewTask>(queue);
    const auto &view = *queue.view;
    if (queue.writes_rows) {
        task->handle = services.scheduler.Submit(
            {view.pool, KindOf(view.phase), view.table.Display(), view.slots, view.priority, queue.inherits_place,
             [this, task](const std::stop_token &stop) { return Run(*task, stop); },
             [this, task](const TaskRecord &record) { End(*task, record); },
             [task] { return task->result ? task->result->state.method : ""; }});
        return;
    }
    // Housekeeping has no callback for its end, so it is never cancelled in the queue.
    services.scheduler.Housekeep(KindOf(view.phase), [this, task](const std::stop_token &stop) {
        TaskRecord record;
        try {
            Run(*task, stop);
        } catch (const std::exception &error) {
            record = {.outcome = TaskOutcome::FAILED, .error = error.what()};
        }
        End(*task, record);
    });
}

void ViewDriver::Apply(const effect::RunTask &run) {
    auto &task = *tasks.at(run.task);
    task.run = run;
    task.databases = machine.Views().databases;
    static_cast<RefreshOrder &>(task.job) = run.order;
}

void ViewDriver::Apply(const effect::StopTask &stop) {
    tasks.at(stop.task)->handle.Cancel();
}

void ViewDriver::Apply(const effect::SetTimer &set) {
    const auto fire = [this, id = set.view_id] { Send(event::TimerFired{id}); };
    if (const auto *time = std::get_if<TimePoint>(&set.when)) {
        timers[set.view_id] = services.scheduler.At(*time, fire);
    } else if (const auto *delay = std::get_if<Duration>(&set.when)) {
        timers[set.view_id] = services.scheduler.After(*delay, fire);
    } else {
        timers.erase(set.view_id);
    }
}

void ViewDriver::Apply(const effect::Inspect &inspect) {
    inspections.Add(inspect);
}

void ViewDriver::Apply(const effect::Answer &answer) {
    if (answer.is_remote) {
        answer_remote(answer.token, answer.answer);
    } else {
        answers[answer.token] = answer.answer;
        answered.notify_all();
    }
}

void ViewDriver::Apply(const effect::Publish &publish) {
    auto &cluster = services.cluster;
    const auto key = std::to_string(publish.view_id);
    if (!publish.report) {
        cluster.Withdraw(VIEW_TOPIC, key);
        cluster.Withdraw(PARENT_TOPIC, key);
        return;
    }
    auto body = ToJson(WithLiveParts(publish.view_id, *publish.report));
    if (publish.has_child_in_other_pool) {
        // A process that did not yet know the view dropped the last report. A new version makes it news again.
        auto dated = body;
        dated["catalog_version"] = publish.catalog_version;
        cluster.Report(PARENT_TOPIC, key, std::move(dated));
    }
    cluster.Report(VIEW_TOPIC, key, std::move(body));
}

TaskOutcome ViewDriver::Run(ViewTask &task, const std::stop_token &stop) {
    if (task.queued.view->phase == ViewPhase::CREATING) {
        CatchUpWithParents(*task.queued.view, stop);
    }
    Send(event::TaskStarting{task.queued.view->id, task.queued.task});
    if (!task.run) {
        return TaskOutcome::CANCELLED;
    }
    const auto &view = *task.job.view;
    try {
        RunGivingWay(services, view, true, stop, [&](const std::stop_token &pass) {
            if (task.run->purpose == TaskPurpose::REFRESH) {
                task.result = group_commit.Refresh(task.job, pass);
            } else if (task.run->purpose == TaskPurpose::CHANGE) {
                task.result = FinishChange(services, task.job, pass);
            } else {
                AbandonChange(services, view, task.run->is_awaited, pass);
            }
        });
    } catch (const std::exception &error) {
        task.was_undermined = WasUndermined(task, stop);
        if (task.was_undermined) {
            return TaskOutcome::CANCELLED;
        }
        throw std::runtime_error(ErrorText(error));
    }
    const auto outcome = task.result ? task.result->outcome : RefreshOutcome::WRITTEN;
    // Its children must hear of this commit before its place in the pool is given away.
    if (outcome != RefreshOutcome::SKIPPED) {
        if (task.result && view.Storage().IsInLake()) {
            services.feed.Sync(std::string(LakeIdIn(view.Storage().database_id)), stop);
        }
        PullNews();
    }
    return outcome == RefreshOutcome::WRITTEN ? TaskOutcome::SUCCESS : TaskOutcome::SKIPPED;
}

bool ViewDriver::WasUndermined(const ViewTask &task, const std::stop_token &stop) {
    const auto &view = *task.job.view;
    try {
        if (services.cluster.IsShared()) {
            services.store.Reload(stop);
        }
    } catch (const std::exception &error) {
        LogFailure("could not read the store after a refresh had failed", error);
    }
    SyncLakes(services, {&view}, stop);
    PullNews();
    const Lock lock(mutex);
    const auto &known = machine.Views();
    const auto was_attached_anew = [&](const TableRef &table) {
        const auto before = task.databases.find(table.database_id);
        const auto after = known.databases.find(table.database_id);
        return before != task.databases.end() &&
               (after == known.databases.end() || before->second.epoch != after->second.epoch ||
                before->second.alias != after->second.alias);
    };
    const auto tracked = known.by_id.find(view.id);
    const bool was_revised = tracked != known.by_id.end() && tracked->second.definition->revised_at != view.revised_at;
    return !stop.stop_requested() && task.run->purpose == TaskPurpose::REFRESH &&
           (was_revised || was_attached_anew(view.table) || was_attached_anew(view.Storage()) ||
            std::ranges::any_of(view.sources, was_attached_anew));
}

void ViewDriver::End(ViewTask &task, const TaskRecord &record) {
    const bool has_failed = record.outcome == TaskOutcome::FAILED;
    const Lock lock(mutex);
    Handle(event::TaskEnded{task.queued.view->id, task.queued.task, task.result,
                            has_failed ? std::optional(record.error) : std::nullopt});
    tasks.erase(task.queued.task);
}

void ViewDriver::Submit(const ViewRequest &request) {
    const Lock lock(mutex);
    if (!answers.contains(request.token)) {
        Handle(event::Requested{request});
    }
}

std::optional<ViewAnswer> ViewDriver::AwaitAnswer(const std::string &token, Duration patience,
                                                  const std::stop_token &stop) {
    Lock lock(mutex);
    const bool is_answered =
        answered.wait_for(lock, stop, patience, [&]() STOKER_REQUIRES(mutex) { return answers.contains(token); });
    return is_answered ? std::optional(answers.at(token)) : std::nullopt;
}

void ViewDriver::Forget(const ViewRequest &request) {
    const Lock lock(mutex);
    answers.erase(request.token);
    Handle(event::RequestWithdrawn{request});
}

std::unordered_map<int64_t, ViewReport> ViewDriver::Reports(const std::stop_token &stop) {
    inspections.AwaitStates(stop);
    const Lock lock(mutex);
    std::unordered_map<int64_t, ViewReport> reports;
    for (const auto &[id, view] : machine.Views().by_id) {
        if (view.is_ours) {
            reports.emplace(id, WithLiveParts(id, view.Report()));
        }
    }
    return reports;
}

std::optional<RunState> ViewDriver::StateAtRest(int64_t view_id) {
    const Lock lock(mutex);
    const auto &views = machine.Views().by_id;
    const auto view = views.find(view_id);
    return view != views.end() && view->second.is_ours && !view->second.IsRunning() ? view->second.report.state
                                                                                    : std::nullopt;
}

double ViewDriver::Progress(int64_t view_id) {
    const Lock lock(mutex);
    return ProgressOf(view_id);
}

double ViewDriver::ProgressOf(int64_t view_id) const {
    const auto &views = machine.Views().by_id;
    const auto view = views.find(view_id);
    return view != views.end() && view->second.IsRunning()
               ? tasks.at(view->second.attempt->task)->job.progress.Fraction()
               : -1;
}

ViewReport ViewDriver::WithLiveParts(int64_t view_id, ViewReport report) const {
    report.progress = std::max(ProgressOf(view_id), 0.0);
    const auto &views = machine.Views().by_id;
    const auto view = views.find(view_id);
    const auto task =
        view != views.end() && view->second.attempt ? tasks.find(view->second.attempt->task) : tasks.end();
    if (task != tasks.end() && report.waiting_for.empty()) {
        const auto in_pool = task->second->handle.WaitReason();
        report.waiting_for = in_pool.empty() ? task->second->job.progress.Setback() : in_pool;
    }
    return report;
}

std::shared_ptr<const ViewDefinition> ViewDriver::DefinitionOf(int64_t view_id) {
    const Lock lock(mutex);
    const auto view = machine.Views().by_id.find(view_id);
    return view == machine.Views().by_id.end() ? nullptr : view->second.definition;
}

} // namespace stoker
