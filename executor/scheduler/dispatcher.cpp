#include "executor/scheduler/dispatcher.hpp"

#include "executor/scheduler/scheduler.hpp"
#include "executor/scheduler/thread_support.hpp"

#include <fmt/format.h>

namespace stoker {

namespace {

//! Enough that a few tasks stuck on a dead server leave room for the others.
constexpr uint32_t HOUSEKEEPING_SLOTS = 8;
constexpr Duration WORKER_RETRY_DELAY = std::chrono::milliseconds(100);
constexpr Duration YIELD_POLL_INTERVAL = std::chrono::milliseconds(5);

std::pair<TaskOutcome, std::string> RunBody(const Task &task, const std::stop_token &stop,
                                            std::shared_ptr<TaskBudget> budget) {
    const TaskBudget::Scope scope(std::move(budget));
    if (stop.stop_requested()) {
        return {TaskOutcome::CANCELLED, ""};
    }
    try {
        return {task.body(stop), ""};
    } catch (const std::exception &error) {
        return {stop.stop_requested() ? TaskOutcome::CANCELLED : TaskOutcome::FAILED, error.what()};
    } catch (...) {
        return {stop.stop_requested() ? TaskOutcome::CANCELLED : TaskOutcome::FAILED, "an unknown error"};
    }
}

} // namespace

thread_local const Dispatcher::Entry *Dispatcher::ending_entry = nullptr;

Dispatcher::Dispatcher(Clock &clock, std::shared_ptr<TimerThread> timers, std::function<void()> on_thread_start)
    : clock(clock), timers(std::move(timers)), on_thread_start(std::move(on_thread_start)),
      user_policy(Scheduler::DEFAULT_MAX_RUNNING_TASKS), housekeeping_policy(HOUSEKEEPING_SLOTS),
      housekeeping{.policy = &housekeeping_policy}, history(Scheduler::HISTORY_PER_POOL) {
    housekeeping_policy.SetPool(housekeeping.key, HOUSEKEEPING_SLOTS, 0, clock.Uptime());
}

void Dispatcher::SetListener(std::function<void(const TaskRecord &)> new_listener) {
    decltype(listener) other = std::make_shared<decltype(new_listener)>(std::move(new_listener));
    std::scoped_lock lock(mutex);
    listener.swap(other);
}

void Dispatcher::SetUserSignal(std::function<bool()> are_busy) {
    std::scoped_lock lock(mutex);
    users_are_busy = std::move(are_busy);
}

TaskId Dispatcher::Submit(Task task) {
    std::scoped_lock lock(mutex);
    if (is_stopping) {
        return 0;
    }
    if (const auto *pool = FindPool(task.pool)) {
        return Enqueue(pools.at(pool->key), task);
    }
    TaskRecord record{.pool = task.pool,
                      .kind = task.kind,
                      .target = task.target,
                      .outcome = TaskOutcome::FAILED,
                      .queued_at = clock.Now(),
                      .finished_at = clock.Now(),
                      .error = fmt::format("no execution pool is named \"{}\"", task.pool)};
    Postpone(std::move(task), std::move(record));
    return next_id++;
}

TaskId Dispatcher::SubmitHousekeeping(Task task) {
    std::scoped_lock lock(mutex);
    return is_stopping ? 0 : Enqueue(housekeeping, task);
}

TaskId Dispatcher::Enqueue(Pool &pool, Task &task) {
    const auto id = next_id++;
    const auto uptime = clock.Uptime();
    const auto *parent = task.inherits_place ? ending_entry : nullptr;
    const auto waiting_since = parent ? parent->waiting_since : uptime;
    const auto place = Policy::Place::Of(task.priority, waiting_since, parent ? parent->ticket.place.sequence : id);
    const Policy::Ticket ticket{place, id, std::max(task.slots, 1U), pool.peaks.Expected(task.target)};
    entries.emplace(id, Entry{std::move(task), &pool, ticket, clock.Now(), uptime, waiting_since});
    pool.waiting.insert(id);
    pool.policy->Enqueue(pool.key, ticket, uptime);
    Dispatch();
    return id;
}

bool Dispatcher::CancelIfQueued(TaskId id) {
    std::scoped_lock lock(mutex);
    const auto found = entries.find(id);
    if (found == entries.end() || found->second.started_at) {
        return false;
    }
    EndInQueue(id);
    Dispatch();
    return true;
}

void Dispatcher::Cancel(TaskId id) {
    if (CancelIfQueued(id)) {
        return;
    }
    std::unique_lock lock(mutex);
    if (const auto found = entries.find(id); found != entries.end()) {
        auto stop = found->second.stop;
        lock.unlock();
        stop.request_stop();
    }
}

void Dispatcher::TimeOut(TaskId id) {
    std::unique_lock lock(mutex);
    if (const auto found = entries.find(id); found != entries.end() && !found->second.stop.stop_requested()) {
        found->second.has_timed_out = true;
        auto stop = found->second.stop;
        lock.unlock();
        stop.request_stop();
    }
}

void Dispatcher::Dispatch() {
    if (is_stopping) {
        return;
    }
    if (const auto now = clock.Now(); now < limits_from || now >= limits_until) {
        ApplyLimits();
    }
    const auto uptime = clock.Uptime();
    user_policy.SetUsersBusy(users_are_busy && users_are_busy(), uptime);
    for (auto *policy : {&housekeeping_policy, &user_policy}) {
        while (const auto start = policy->StartNext(uptime)) {
            Start(entries.at(start->id), start->yielded);
        }
    }
    if (user_policy.AnyYields()) {
        DispatchAt({.at_uptime = uptime + YIELD_POLL_INTERVAL}, yield_timer);
    }
    try {
        for (; idle_workers < handed_over.size(); idle_workers++) {
            workers.emplace_back([self = shared_from_this()] { self->Work(); });
        }
    } catch (const std::system_error &) {
        // The process is out of threads for now.
        DispatchAt({.at_uptime = uptime + WORKER_RETRY_DELAY}, worker_retry_timer);
    }
}

void Dispatcher::DispatchAt(const TimerThread::Trigger &trigger, uint64_t &timer) {
    timers->Cancel(timer);
    timer = timers->Add(trigger, [this] {
        std::scoped_lock lock(mutex);
        ApplyLimits();
        Dispatch();
    });
}

void Dispatcher::Start(Entry &entry, Duration yielded) {
    const auto id = entry.ticket.id;
    auto &pool = *entry.pool;
    pool.waiting.erase(id);
    pool.running.insert(id);
    pool.slot_holders++;
    pool.ShareThreads();
    const auto &budget = pool.limits.budget;
    entry.budget = std::make_shared<TaskBudget>(budget.max_threads ? pool.threads : nullptr,
                                                budget.yield_for.value_or(yielded) - yielded, users_are_busy);
    entry.started_at = clock.Now();
    entry.stop = std::stop_source();
    if (pool.limits.timeout) {
        entry.timeout_timer = timers->AddAfter(*pool.limits.timeout, [this, id] { TimeOut(id); });
    }
    unsettled++;
    handed_over.push_back(id);
    work_arrived.notify_one();
}

void Dispatcher::Work() {
    CallLoggingErrors(on_thread_start);
    std::unique_lock lock(mutex);
    while (true) {
        work_arrived.wait(lock, [&] { return is_stopping || !handed_over.empty(); });
        if (handed_over.empty()) {
            return;
        }
        auto &entry = entries.at(handed_over.front());
        handed_over.pop_front();
        idle_workers--;
        Run(lock, entry);
        idle_workers++;
        Dispatch();
        if (unsettled == 0) {
            went_idle.notify_all();
        }
    }
}

void Dispatcher::Run(std::unique_lock<std::mutex> &lock, Entry &entry) {
    const auto ticket = entry.ticket;
    auto &pool = *entry.pool;
    lock.unlock();
    auto [outcome, error] = RunBody(entry.task, entry.stop.get_token(), entry.budget);
    lock.lock();

    timers->Cancel(entry.timeout_timer);
    if (entry.has_timed_out && outcome == TaskOutcome::CANCELLED) {
        outcome = TaskOutcome::FAILED;
        error = fmt::format("it ran past the TIMEOUT of execution pool \"{}\"", pool.name);
    }
    pool.running.erase(ticket.id);
    pool.ShareThreads();
    const auto record = Record(entry, outcome, std::move(error));
    auto task = std::move(entry.task);
    lock.unlock();
    ending_entry = &entry;
    Report(std::move(task), record);
    ending_entry = nullptr;
    lock.lock();

    entries.erase(ticket.id);
    pool.slot_holders--;
    pool.policy->Finish(pool.key, ticket, clock.Uptime());
    ForgetIfRemoved(pool);
    unsettled--;
    settled++;
}

void Dispatcher::EndInQueue(TaskId id) {
    auto node = entries.extract(id);
    auto &entry = node.mapped();
    entry.pool->waiting.erase(id);
    entry.pool->policy->Withdraw(entry.pool->key, entry.ticket, clock.Uptime());
    auto record = Record(entry, TaskOutcome::CANCELLED, "");
    Postpone(std::move(entry.task), std::move(record));
}

TaskRecord Dispatcher::Record(const Entry &entry, TaskOutcome outcome, std::string error) {
    auto &pool = *entry.pool;
    TaskRecord record{.pool = pool.name,
                      .kind = entry.task.kind,
                      .target = entry.task.target,
                      .outcome = outcome,
                      .queued_at = entry.queued_at,
                      .started_at = entry.started_at,
                      .finished_at = clock.Now(),
                      .error = outcome == TaskOutcome::FAILED ? std::move(error) : "",
                      .method = outcome == TaskOutcome::SUCCESS && entry.task.method ? entry.task.method() : ""};
    if (entry.budget) {
        record.cpu = entry.budget->Cpu();
        record.peak_memory_bytes = entry.budget->PeakMemoryBytes();
    }
    if (pool.limits.budget.max_memory_bytes && outcome == TaskOutcome::SUCCESS) {
        pool.peaks.Note(record.target, *record.peak_memory_bytes);
    }
    if (&pool != &housekeeping) {
        pool.ended.at(static_cast<size_t>(outcome))++;
        history.Add(pool.key, record);
    }
    return record;
}

void Dispatcher::Postpone(Task task, TaskRecord record) {
    if (unstarted.empty()) {
        timers->AddAfter(Duration::zero(), [this] { ReportUnstarted(); });
    }
    unstarted.push_back({std::move(task), std::move(record)});
    unsettled++;
}

void Dispatcher::ReportUnstarted() {
    // A callback that shuts the scheduler down must not take the dispatcher from under this loop.
    const auto self = shared_from_this();
    std::unique_lock lock(mutex);
    auto batch = std::exchange(unstarted, {});
    lock.unlock();
    for (auto &[task, record] : batch) {
        Report(std::move(task), record);
    }
    lock.lock();
    unsettled -= batch.size();
    settled += batch.size();
    went_idle.notify_all();
}

//! Takes the task by value so that what its callbacks captured is released here, outside the lock.
void Dispatcher::Report(Task task, const TaskRecord &record) { // NOLINT(performance-unnecessary-value-param)
    CallLoggingErrors(task.on_end, record);
    std::unique_lock lock(mutex);
    const auto current = listener;
    lock.unlock();
    if (current) {
        CallLoggingErrors(*current, record);
    }
}

std::optional<uint64_t> Dispatcher::WaitUntilIdle(RealDeadline deadline) {
    std::unique_lock lock(mutex);
    return went_idle.wait_until(lock, deadline, [&] { return unsettled == 0 && !is_paused; }) ? std::optional(settled)
                                                                                              : std::nullopt;
}

void Dispatcher::Shutdown() {
    std::unique_lock lock(mutex);
    is_stopping = true;
    std::vector<std::stop_source> stops;
    std::set<TaskId> waiting;
    for (const auto &[id, entry] : entries) {
        if (entry.started_at) {
            stops.push_back(entry.stop);
        } else {
            waiting.insert(id);
        }
    }
    for (const auto id : waiting) {
        EndInQueue(id);
    }
    auto ending = std::exchange(workers, {});
    work_arrived.notify_all();
    lock.unlock();

    for (auto &stop : stops) {
        stop.request_stop();
    }
    timers->Stop();
    ReportUnstarted();
    for (auto &worker : ending) {
        JoinUnlessSelf(worker);
    }
}

} // namespace stoker
