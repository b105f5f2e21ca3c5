#include "executor/scheduler/scheduler.hpp"

#include "executor/scheduler/dispatcher.hpp"
#include "executor/scheduler/timer_thread.hpp"

#include <utility>

namespace stoker {

TaskHandle::TaskHandle(std::weak_ptr<Dispatcher> dispatcher, uint64_t id) : dispatcher(std::move(dispatcher)), id(id) {}

void TaskHandle::Cancel() const {
    if (const auto live = dispatcher.lock()) {
        live->Cancel(id);
    }
}

bool TaskHandle::CancelIfQueued() const {
    const auto live = dispatcher.lock();
    return live && live->CancelIfQueued(id);
}

std::string TaskHandle::WaitReason() const {
    const auto live = dispatcher.lock();
    return live ? live->WaitReason(id) : "";
}

Timer::Timer(std::weak_ptr<TimerThread> thread, uint64_t id) : thread(std::move(thread)), id(id) {}

Timer::Timer(Timer &&other) noexcept : thread(std::move(other.thread)), id(other.id) {}

Timer &Timer::operator=(Timer &&other) noexcept {
    Timer replaced(std::move(other));
    std::swap(thread, replaced.thread);
    std::swap(id, replaced.id);
    return *this;
}

Timer::~Timer() {
    if (const auto live = thread.lock()) {
        live->Cancel(id);
    }
}

Scheduler::Scheduler(Clock &clock, const std::function<void()> &on_thread_start)
    : timers(std::make_shared<TimerThread>(clock)),
      dispatcher(std::make_shared<Dispatcher>(clock, timers, on_thread_start)) {
    timers->Start(on_thread_start);
}

Scheduler::~Scheduler() {
    Shutdown();
}

void Scheduler::SetPool(const std::string &name, PoolLimits limits) {
    dispatcher->SetPool(name, std::move(limits));
}

void Scheduler::RemovePool(const std::string &name) {
    dispatcher->RemovePool(name);
}

void Scheduler::SetMaxRunningTasks(uint32_t count) {
    dispatcher->SetMaxRunningTasks(count);
}

void Scheduler::SetPaused(bool is_paused) {
    dispatcher->SetPaused(is_paused);
}

void Scheduler::SetUserSignal(std::function<bool()> are_busy) {
    dispatcher->SetUserSignal(std::move(are_busy));
}

std::optional<std::string> Scheduler::HoldReason(const std::string &pool) const {
    return dispatcher->HoldReason(pool);
}

TaskHandle Scheduler::Submit(Task task) {
    return {dispatcher, dispatcher->Submit(std::move(task))};
}

TaskHandle Scheduler::Housekeep(std::string kind, std::function<void(std::stop_token)> body) {
    auto run = [body = std::move(body)](std::stop_token stop) {
        body(std::move(stop));
        return TaskOutcome::SUCCESS;
    };
    return {dispatcher, dispatcher->SubmitHousekeeping({.kind = std::move(kind), .body = std::move(run)})};
}

Timer Scheduler::At(TimePoint time, std::function<void()> callback) {
    return {timers, timers->Add({.at_time = time}, std::move(callback))};
}

Timer Scheduler::After(Duration delay, std::function<void()> callback) {
    return {timers, timers->AddAfter(delay, std::move(callback))};
}

void Scheduler::SetListener(std::function<void(const TaskRecord &)> listener) {
    dispatcher->SetListener(std::move(listener));
}

std::vector<PoolStatus> Scheduler::Pools() const {
    return dispatcher->Pools();
}

std::vector<TaskStatus> Scheduler::Queue(size_t max_waiting_per_pool) const {
    return dispatcher->Queue(max_waiting_per_pool);
}

std::vector<TaskRecord> Scheduler::History(size_t max_per_pool) const {
    return dispatcher->History(max_per_pool);
}

bool Scheduler::WaitUntilIdle(Duration patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    // Tasks set timers and timers submit tasks, so both must be idle with no task in between.
    auto before = dispatcher->WaitUntilIdle(deadline);
    while (before && timers->WaitUntilIdle(deadline)) {
        const auto after = dispatcher->WaitUntilIdle(deadline);
        if (after == before) {
            return true;
        }
        before = std::chrono::steady_clock::now() < deadline ? after : std::nullopt;
    }
    return false;
}

void Scheduler::Shutdown() {
    dispatcher->Shutdown();
}

} // namespace stoker
