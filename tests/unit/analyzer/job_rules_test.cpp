#include "analyzer/warmup/job_rules.hpp"

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

namespace stoker {
namespace {

enum class Scope { WHOLE_GROUP, FILTER, OTHER_FILTER, TABLE };

JobDefinition Job(SyncMode mode, Scope scope) {
    JobDefinition job{.id = 1, .source = "writer", .target = "reader", .mode = mode};
    if (scope == Scope::TABLE) {
        job.tables = {{{LakeDatabaseId("id"), "lake", "main", "t"}, {{"day", "1"}, {"region", std::nullopt}}}};
    } else if (scope != Scope::WHOLE_GROUP) {
        job.filter = TableFilter::Canonical({TablePattern::Parse(scope == Scope::FILTER ? "main.t" : "main.*")}, {});
    }
    return job;
}

std::vector<JobDefinition> EveryKindOfJob() {
    std::vector<JobDefinition> jobs;
    for (const auto mode : {SyncMode::ONCE, SyncMode::PERIODIC, SyncMode::EVENT_DRIVEN}) {
        for (const auto scope : {Scope::WHOLE_GROUP, Scope::FILTER, Scope::OTHER_FILTER, Scope::TABLE}) {
            jobs.push_back(Job(mode, scope));
        }
    }
    return jobs;
}

//! A row for each new job and a column for each existing one, after `change` to the latter.
std::vector<std::string> ClashTable(const std::function<void(JobDefinition &)> &change) {
    std::vector<std::string> rows;
    for (const auto &job : EveryKindOfJob()) {
        auto &row = rows.emplace_back();
        for (auto existing : EveryKindOfJob()) {
            change(existing);
            row += std::string_view(".DC").at(static_cast<size_t>(ClashBetween(job, existing)));
        }
    }
    return rows;
}

TEST_CASE("Jobs clash as the conflict table says, whatever their other properties", "[warm-up]") {
    const std::vector<std::string> expected{
        "D...........", ".D..........", "..D.........", "...D........", // once
        "....D.......", ".....D......", "......D.....", ".......D....", // periodic
        "........DCC.", "........CD..", "........C.D.", "...........D", // event-driven
    };
    CHECK(ClashTable([](JobDefinition &) {}) == expected);
    CHECK(ClashTable([](JobDefinition &job) {
              job.interval = std::chrono::seconds(5);
              job.force = true;
              job.pool = "other";
          }) == expected);
}

TEST_CASE("A job that has ended, or has other ends, clashes with none", "[warm-up]") {
    const std::vector<std::string> none(12, std::string(12, '.'));
    CHECK(ClashTable([](JobDefinition &job) { job.end.emplace(); }) == none);
    CHECK(ClashTable([](JobDefinition &job) { job.source.reset(); }) == none);
    CHECK(ClashTable([](JobDefinition &job) { job.target = "other"; }) == none);
}

TEST_CASE("A job reads back from its JSON whole", "[warm-up]") {
    for (auto job : EveryKindOfJob()) {
        job.max_bytes_per_second = 5000;
        job.owner = "virtual";
        job.created_at = TimePoint(Duration(7));
        job.lakes = {{"id", "lake", 3, true}};
        job.end = JobEnd{JobState::FAILED, TimePoint(Duration(9)), "why", TimePoint(Duration(8)), 1, 2, 3};
        CHECK(nlohmann::json(job).get<JobDefinition>() == job);
    }
}

} // namespace
} // namespace stoker
