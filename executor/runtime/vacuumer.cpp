#include "executor/runtime/vacuumer.hpp"

#include "common/log.hpp"
#include "executor/host/background_marks.hpp"
#include "executor/host/compat/vacuum.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/open_transactions.hpp"
#include "executor/host/precedence.hpp"
#include "executor/host/vacuum_debts.hpp"
#include "executor/host/waiting.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

using namespace std::chrono_literals;

constexpr auto LOOK_INTERVAL = 1s;
constexpr auto RECHECK_INTERVAL = 2ms;
//! Also the longest that it waits for users' transactions.
constexpr auto FIRST_PAUSE = 250ms;
constexpr int REST_FOR_EACH_PAUSE = 10;

//! Call it anew after each wait: a pointer that is kept holds up a DETACH.
AttachedDatabases Find(duckdb::DatabaseInstance &instance, const std::string &name) {
    auto database = duckdb::DatabaseManager::Get(instance).GetDatabase(name);
    return database && HasCheckpoints(*database) ? AttachedDatabases{std::move(database)} : AttachedDatabases{};
}

//! True once nothing is owed. The pass makes a user's CHECKPOINT or DETACH wait, where it would fail.
bool Settle(duckdb::DatabaseInstance &instance, const std::string &name) {
    const auto pass = Precedence::Of(instance)->TryEnter({.writes = {name}, .is_commit_only = true});
    const auto debts = InstanceState<VacuumDebts>(instance);
    const auto found = Find(instance, name);
    if (found.empty() || !debts->IsDue(*found.front())) {
        return true;
    }
    if (!pass || !TryVacuum(*found.front())) {
        return false;
    }
    debts->Forget(*found.front());
    return true;
}

} // namespace

Vacuumer::Vacuumer(duckdb::DatabaseInstance &instance, Scheduler &scheduler)
    : instance(instance), scheduler(scheduler), thread([this](const std::stop_token &stop) { Run(stop); }) {}

void Vacuumer::Stop() {
    thread = {};
}

void Vacuumer::Run(const std::stop_token &stop) {
    MarkBackgroundThread();
    for (SteadyClock::duration rest{}; SleepUnlessStopped(LOOK_INTERVAL + rest, stop);) {
        const auto began = SteadyClock::now();
        try {
            VacuumWhatIsDue(stop);
        } catch (const std::exception &error) {
            LogFailure("could not checkpoint a database", error);
        }
        rest = REST_FOR_EACH_PAUSE * (SteadyClock::now() - began);
        InstanceState<VacuumDebts>(instance)->AwaitUse(stop);
    }
}

void Vacuumer::VacuumWhatIsDue(const std::stop_token &stop) {
    const auto due = InstanceState<VacuumDebts>(instance)->Due();
    std::erase_if(pacings, [&](const auto &pacing) { return !due.contains(pacing.first); });
    for (const auto &name : due) {
        auto &pacing = pacings.try_emplace(name, Pacing{FIRST_PAUSE}).first->second;
        const auto oldest = [&] {
            const auto found = Find(instance, name);
            return found.empty() ? std::nullopt : OldestTransaction(*found.front());
        };
        if (!pacing.obstacle || pacing.obstacle != oldest()) {
            PauseAndVacuum(name, pacing, stop);
            pacing.obstacle = oldest();
        }
    }
}

void Vacuumer::PauseAndVacuum(const std::string &name, Pacing &pacing, const std::stop_token &stop) {
    scheduler.SetPaused(true);
    const boost::scope::scope_exit resume([&] { scheduler.SetPaused(false); });
    const auto open_work = [&] {
        return InstanceState<OpenTransactions>(instance)->BackgroundOn(Find(instance, name));
    };
    const auto earlier_work = open_work();
    const auto began = SteadyClock::now();
    for (auto earlier_work_seen = began; !stop.stop_requested(); SleepUnlessStopped(RECHECK_INTERVAL, stop)) {
        if (Settle(instance, name)) {
            pacing.longest_pause = FIRST_PAUSE;
            return;
        }
        const auto now = SteadyClock::now();
        const bool is_working = std::ranges::any_of(open_work(), [&](auto one) { return earlier_work.contains(one); });
        earlier_work_seen = is_working ? now : earlier_work_seen;
        if (is_working ? now - began >= pacing.longest_pause : now - earlier_work_seen >= FIRST_PAUSE) {
            pacing.longest_pause *= is_working ? 2 : 1;
            return;
        }
    }
}

} // namespace stoker
