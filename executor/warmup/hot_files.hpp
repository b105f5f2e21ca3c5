#pragma once

#include "catalog/warmup/job_definition.hpp"
#include "executor/cache/file_key.hpp"
#include "executor/warmup/chore.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <map>
#include <set>

namespace stoker {

//! Finds what is hottest in a job's source group, whose caches may be on other machines. Thread-safe.
class HotFiles {
public:
    explicit HotFiles(const WarmUpServices &services);

    //! Hottest first. It asks the source's live processes, and waits some seconds at most for their answers.
    std::vector<FileKey> Of(const JobDefinition &job, const std::stop_token &stop);
    //! For a job that has ended.
    void Forget(const JobDefinition &job);

private:
    using Ranking = std::vector<FileKey>;

    [[nodiscard]] Ranking OnThisHost(const std::string &group) const;
    std::vector<Ranking> AskOthers(const JobDefinition &job, const std::stop_token &stop);
    void Answer(const std::stop_token &stop);

    const WarmUpServices services;
    std::atomic<int64_t> last_question{0};
    std::mutex mutex;
    //! The latest question, by job key and then node.
    std::map<std::string, std::map<std::string, int64_t>> questions;
    std::set<std::string> unanswered_jobs;
    Chore answering;
};

} // namespace stoker
