#include "executor/warmup/hot_files.hpp"

#include "common/log.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/host/waiting.hpp"

#include <algorithm>
#include <ranges>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr const char *TOPIC = "hot_files";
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
    : services(services),
      inbox(services.cluster, services.scheduler, TOPIC, [this](const auto &request) { OnRequest(request); }) {}

std::vector<FileKey> HotFiles::Of(const JobDefinition &job, const std::stop_token &stop) {
    const auto source = job.source.value_or("");
    auto rankings = services.cluster.IsShared() ? AskOthers(source, stop) : std::vector<Ranking>();
    rankings.push_back(OnThisHost(source));
    return Interleave(rankings);
}

HotFiles::Ranking HotFiles::OnThisHost(const std::string &group) const {
    const auto cache = services.caches.Find(group);
    return cache ? cache->HottestFiles(UINT64_MAX) : Ranking();
}

std::vector<HotFiles::Ranking> HotFiles::AskOthers(const std::string &group, const std::stop_token &stop) {
    Cluster &cluster = services.cluster;
    const auto token = NewRequestToken(cluster);
    Outbox outbox(cluster, TOPIC);
    outbox.Post(token, group);
    outbox.Flush(stop);
    const auto deadline = std::chrono::steady_clock::now() + PATIENCE;
    std::vector<MailAnswer> answers;
    const auto is_silent = [&](const NodeStatus &node) {
        return node.alive && node.compute_group == group && node.node != cluster.NodeId() &&
               std::ranges::count(answers, node.node, &MailAnswer::node) == 0;
    };
    while (std::ranges::any_of(cluster.Nodes(stop), is_silent) && std::chrono::steady_clock::now() < deadline &&
           SleepUnlessStopped(POLL_INTERVAL, stop)) {
        answers = outbox.Poll(stop)[token];
    }
    std::vector<Ranking> rankings;
    for (const auto &answer : answers) {
        try {
            rankings.push_back(FromJson<Ranking>(answer.body));
        } catch (const std::exception &error) {
            LogFailure("could not read another process's hot files", error);
        }
    }
    return rankings;
}

void HotFiles::OnRequest(const MailRequest &request) {
    if (const auto group = FromJson<std::string>(request.body); services.cluster.ServesGroup(group)) {
        services.scheduler.Housekeep("hot_files", [this, group, token = request.token](const std::stop_token &) {
            Ranking files = OnThisHost(group);
            files.resize(std::min(files.size(), MAX_REPORTED_FILES));
            inbox.Answer(token, ToJson(files));
        });
    }
}

} // namespace stoker
