#include "executor/views/refresh/group_commit.hpp"

#include "executor/host/compat/vacuum.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/databases.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb/main/database_manager.hpp>

#include <thread>

namespace stoker {

namespace {

//! A refresh is small if its last one stayed within both.
constexpr std::chrono::milliseconds SMALL_DURATION{25};
constexpr int64_t SMALL_ROWS = 2048;
constexpr size_t MAX_GROUP_SIZE = 32;
//! How long a refresh waits for others, in real time, before it runs by itself.
constexpr std::chrono::milliseconds PATIENCE{500};

bool IsSmall(const RefreshJob &job) {
    return job.state.run > 0 && job.state.last_success_duration <= SMALL_DURATION &&
           job.state.written_rows <= SMALL_ROWS && LakesOf(*job.view).empty();
}

} // namespace

RefreshResult GroupCommit::Refresh(RefreshJob &job, const std::stop_token &stop) {
    if (IsSmall(job)) {
        Member member{job};
        std::unique_lock lock(mutex);
        const auto line = lines.try_emplace({job.view->pool, job.view->Storage().database_id}).first;
        line->second.users++;
        const boost::scope::scope_exit leave([&] {
            if (--line->second.users == 0) {
                lines.erase(line);
            }
        });
        Join(line->second, member, stop, lock);
        if (member.result) {
            return *std::move(member.result);
        }
    }
    return RefreshView(services, job, stop);
}

void GroupCommit::Join(Line &line, Member &member, const std::stop_token &stop, std::unique_lock<std::mutex> &lock) {
    const auto max_leaders = MaxLeaders(member.job.view->Storage());
    line.waiting.push_back(&member);
    const bool has_turn =
        changed.wait_for(lock, stop, PATIENCE, [&] { return member.group || line.leaders < max_leaders; });
    if (!member.group) {
        std::erase(line.waiting, &member);
        if (has_turn) {
            Lead(line, member, stop, lock);
        }
    } else if (!changed.wait_for(lock, stop, PATIENCE, [&] { return member.is_done; })) {
        member.group->request_stop();
        changed.wait(lock, [&] { return member.is_done; });
    }
}

//! A group is all that waits now. A refresh that came later might miss a commit that the transaction cannot see.
void GroupCommit::Lead(Line &line, Member &leader, const std::stop_token &stop, std::unique_lock<std::mutex> &lock) {
    const auto taken = line.waiting.begin() + static_cast<ptrdiff_t>(std::min(line.waiting.size(), MAX_GROUP_SIZE - 1));
    std::vector<Member *> members(line.waiting.begin(), taken);
    members.push_back(&leader);
    std::stop_source group;
    std::vector<RefreshJob *> jobs;
    jobs.reserve(members.size());
    line.waiting.erase(line.waiting.begin(), taken);
    for (auto *member : members) {
        member->group = group;
        jobs.push_back(&member->job);
    }
    line.leaders++;
    lock.unlock();
    const boost::scope::scope_exit release([&] {
        lock.lock();
        line.leaders--;
        std::ranges::for_each(members, [](Member *member) { member->is_done = true; });
        changed.notify_all();
    });

    if (members.size() == 1) {
        leader.result = RefreshView(services, leader.job, stop);
        return;
    }
    const std::stop_callback on_stop(stop, [&] { group.request_stop(); });
    auto results = RefreshTogether(services, jobs, group.get_token());
    for (size_t i = 0; i < results.size(); i++) {
        members[i]->result = std::move(results[i]);
    }
}

//! DuckDB checkpoints only in a commit that overlaps no other, so a log that is due for one gets a single leader.
size_t GroupCommit::MaxLeaders(const TableRef &table) const {
    auto &instance = services.connections.Database();
    const auto located = table.database_id == HOME_DATABASE_ID ? services.databases.Locate(table) : table;
    const auto database = located ? duckdb::DatabaseManager::Get(instance).GetDatabase(located->database) : nullptr;
    return database && IsLogFull(*database) ? 1 : std::clamp(std::thread::hardware_concurrency(), 2U, 4U);
}

} // namespace stoker
