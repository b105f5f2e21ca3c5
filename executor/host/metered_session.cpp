#include "executor/host/metered_session.hpp"

#include "executor/host/background_session.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <unistd.h>

#include <fstream>

namespace stoker {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr const char *STATE_KEY = "stoker_metered_session";
constexpr std::chrono::milliseconds SAMPLE_INTERVAL{5};

//! A task of DuckDB's can run others inside itself. Only the outermost takes a place at the gate, and is timed.
thread_local int task_depth = 0;
thread_local Duration cpu_at_start;

bool IsCache(duckdb::MemoryTag tag) {
    using enum duckdb::MemoryTag;
    return tag == BASE_TABLE || tag == METADATA || tag == EXTERNAL_FILE_CACHE || tag == OBJECT_CACHE;
}

//! Without mapped files.
int64_t ResidentBytes() {
    int64_t all_pages = 0;
    int64_t resident_pages = 0;
    int64_t file_pages = 0;
    std::ifstream("/proc/self/statm") >> all_pages >> resident_pages >> file_pages;
    return (resident_pages - file_pages) * sysconf(_SC_PAGESIZE);
}

} // namespace

duckdb::shared_ptr<MeteredSession> MeteredSession::Join(duckdb::ClientContext &context, const BackgroundSession &work) {
    auto budget = TaskBudget::OfThisThread();
    if (auto present = Of(context); (present ? present->budget : nullptr) == budget) {
        return present;
    }
    context.registered_state->Remove(STATE_KEY);
    return budget ? context.registered_state->GetOrCreate<MeteredSession>(STATE_KEY, context, work, std::move(budget))
                  : nullptr;
}

duckdb::shared_ptr<MeteredSession> MeteredSession::Of(duckdb::ClientContext &context) {
    return context.registered_state->Get<MeteredSession>(STATE_KEY);
}

MeteredSession::MeteredSession(duckdb::ClientContext &context, const BackgroundSession &work,
                               std::shared_ptr<TaskBudget> budget)
    : budget(std::move(budget)), context(context), work(work), memory_before(MemoryNow()),
      next_sample(SteadyClock::now() + SAMPLE_INTERVAL) {}

void MeteredSession::Pace() {
    SampleMemory();
    budget->Yield(work.Token());
}

void MeteredSession::OnTaskStart(duckdb::ClientContext &) {
    if (task_depth++ > 0) {
        return;
    }
    if (budget->threads) {
        budget->threads->Enter(work.Token());
    }
    cpu_at_start = TaskBudget::CpuOfThisThread();
}

void MeteredSession::OnTaskStop(duckdb::ClientContext &) {
    SampleMemory();
    if (--task_depth > 0) {
        return;
    }
    // The scheduler times the task's own thread.
    if (std::this_thread::get_id() != task_thread) {
        budget->AddCpu(TaskBudget::CpuOfThisThread() - cpu_at_start);
    }
    if (budget->threads) {
        budget->threads->Leave();
    }
}

MeteredSession::Memory MeteredSession::MemoryNow() const {
    Memory memory{.resident = ResidentBytes()};
    for (const auto &use : duckdb::BufferManager::GetBufferManager(context).GetMemoryUsageInfo()) {
        if (IsCache(use.tag)) {
            memory.resident -= static_cast<int64_t>(use.size);
        } else {
            memory.managed += static_cast<int64_t>(use.size);
        }
    }
    return memory;
}

//! DuckDB counts no memory by query, so this is the process's growth. What DuckDB manages shows even where the
//! allocator reuses freed pages, and the resident size shows what is taken outside memory_limit.
void MeteredSession::SampleMemory() {
    const auto now = SteadyClock::now();
    if (now < next_sample.load()) {
        return;
    }
    next_sample = now + SAMPLE_INTERVAL;
    const auto memory = MemoryNow();
    budget->NoteMemory(static_cast<uint64_t>(
        std::max({memory.managed - memory_before.managed, memory.resident - memory_before.resident, int64_t{0}})));
}

} // namespace stoker
