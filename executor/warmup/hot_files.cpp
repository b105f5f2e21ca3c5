#include "executor/warmup/hot_files.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/json.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/waiting.hpp"
#include "executor/store/store.hpp"

#include <algorithm>
#include <ranges>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr const char *QUESTION_TOPIC = "hot_files_question";
constexpr const char *ANSWER_TOPIC = "hot_files";
constexpr size_t MAX_REPORTED_FILES = 10'000;
constexpr auto POLL_INTERVAL = 200ms;
constexpr auto PATIENCE = 30s;

//! Every ranking's first, then every ranking's second, and so on.
std::vector<FileKey> Interleave(const std::vector<std::vector<FileKey>> &rankings) {
    std::vector<FileKey> merged;
    std::set<FileKey> seen;
    const size_t longest = std::ranges::max(rankings, {}, &std::vector<FileKey>::size).size();
    for (size_t rank = 0; rank < longest; rank++) {
        for (const auto &ranking : rankings) {
            if (rank < ranking.size() && seen.insert(ranking[rank]).second) {
                merged.push_back(ranking[rank]);
            }
        }
    }
    return merged;
}

} // namespace

BOOST_DESCRIBE_STRUCT(FileKey, (), (path, size_bytes))

HotFiles::HotFiles(const WarmUpServices &services)
    : services(services), answering(services.scheduler, "hot_files", [this](const auto &stop) { Answer(stop); }) {
    services.cluster.OnReport(QUESTION_TOPIC, [this](const NodeReport &report) {
        const std::scoped_lock lock(mutex);
        questions[report.key][report.node] = report.body;
        unanswered_jobs.insert(report.key);
        answering.Request();
    });
}

std::vector<FileKey> HotFiles::Of(const JobDefinition &job, const std::stop_token &stop) {
    auto rankings = services.cluster.IsShared() ? AskOthers(job, stop) : std::vector<Ranking>();
    rankings.push_back(OnThisHost(job.source.value_or("")));
    return Interleave(rankings);
}

void HotFiles::Forget(const JobDefinition &job) {
    services.cluster.Withdraw(QUESTION_TOPIC, job.Key());
    services.cluster.Withdraw(ANSWER_TOPIC, job.Key());
    const std::scoped_lock lock(mutex);
    questions.erase(job.Key());
}

HotFiles::Ranking HotFiles::OnThisHost(const std::string &group) const {
    const auto cache = services.caches.Find(group);
    return cache ? cache->HottestFiles(UINT64_MAX) : Ranking();
}

std::vector<HotFiles::Ranking> HotFiles::AskOthers(const JobDefinition &job, const std::stop_token &stop) {
    Cluster &cluster = services.cluster;
    const int64_t question = ++last_question;
    cluster.Report(QUESTION_TOPIC, job.Key(), question);
    cluster.Flush(stop);
    const auto deadline = std::chrono::steady_clock::now() + PATIENCE;
    while (true) {
        std::set<std::string> silent;
        for (const auto &node : cluster.Nodes(stop)) {
            if (node.alive && node.compute_group == job.source && node.node != cluster.NodeId()) {
                silent.insert(node.node);
            }
        }
        std::vector<Ranking> rankings;
        for (const auto &answer : cluster.Reports(ANSWER_TOPIC, job.Key(), stop)) {
            rankings.push_back(FromJson<Ranking>(answer.body.at("files")));
            if (answer.body.at("questions").value(cluster.NodeId(), int64_t{0}) >= question) {
                silent.erase(answer.node);
            }
        }
        if (silent.empty() || stop.stop_requested() || std::chrono::steady_clock::now() >= deadline) {
            return rankings;
        }
        SleepUnlessStopped(POLL_INTERVAL, stop);
    }
}

void HotFiles::Answer(const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    const auto keys = std::exchange(unanswered_jobs, {});
    auto asked = questions;
    lock.unlock();
    // The question can overtake the job.
    const auto catalog = services.store.Reload(stop);
    for (const auto &key : keys) {
        const auto *job = catalog->jobs.Find(key);
        const std::string source = job && (*job)->IsLive() ? (*job)->source.value_or("") : "";
        if (services.cluster.ServesGroup(source)) {
            Ranking files = OnThisHost(source);
            files.resize(std::min(files.size(), MAX_REPORTED_FILES));
            services.cluster.Report(ANSWER_TOPIC, key, {{"questions", asked[key]}, {"files", ToJson(files)}});
        }
    }
    services.cluster.Flush(stop);
}

} // namespace stoker
