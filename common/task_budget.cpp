#include "common/task_budget.hpp"

#include <ctime>
#include <thread>

namespace stoker {
namespace {

constexpr std::chrono::milliseconds YIELD_STEP{1};

thread_local std::shared_ptr<TaskBudget> thread_budget;

} // namespace

TaskBudget::Scope::Scope(std::shared_ptr<TaskBudget> budget) {
    thread_budget = std::move(budget);
}

TaskBudget::Scope::~Scope() {
    std::exchange(thread_budget, nullptr)->AddCpu(CpuOfThisThread() - cpu_before);
}

std::shared_ptr<TaskBudget> TaskBudget::OfThisThread() {
    return thread_budget;
}

Duration TaskBudget::CpuOfThisThread() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::floor<Duration>(std::chrono::nanoseconds(time.tv_nsec));
}

TaskBudget::TaskBudget(std::shared_ptr<ThreadGate> threads, Duration yield_left, std::function<bool()> users_are_busy)
    : threads(std::move(threads)), users_are_busy(std::move(users_are_busy)),
      may_yield(yield_left > Duration::zero() && this->users_are_busy), yield_left(yield_left) {}

void TaskBudget::Yield(const std::stop_token &stop) {
    if (threads) {
        threads->NoteProgress();
    }
    if (!may_yield || !users_are_busy()) {
        return;
    }
    const Lock lock(yield_mutex);
    const auto deadline = std::chrono::steady_clock::now() + yield_left;
    while (std::chrono::steady_clock::now() < deadline && users_are_busy() && !stop.stop_requested()) {
        is_yielding = true;
        std::this_thread::sleep_for(YIELD_STEP);
        if (threads) {
            threads->NoteProgress();
        }
    }
    is_yielding = false;
    yield_left = deadline - std::chrono::steady_clock::now();
}

void TaskBudget::NoteMemory(uint64_t size_bytes) {
    for (auto peak = peak_bytes.load(); size_bytes > peak && !peak_bytes.compare_exchange_weak(peak, size_bytes);) {
    }
}

} // namespace stoker
