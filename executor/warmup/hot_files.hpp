#pragma once

#include "catalog/warmup/job_definition.hpp"
#include "executor/cache/file_key.hpp"
#include "executor/cluster/mailbox.hpp"
#include "executor/warmup/warm_up_services.hpp"

namespace stoker {

//! Finds what is hottest in a job's source group, whose caches may be on other machines. Thread-safe.
class HotFiles {
public:
    explicit HotFiles(const WarmUpServices &services);

    //! Hottest first. It asks the source's live processes, and waits some seconds at most for their answers.
    std::vector<FileKey> Of(const JobDefinition &job, const std::stop_token &stop);

private:
    using Ranking = std::vector<FileKey>;

    [[nodiscard]] Ranking OnThisHost(const std::string &group) const;
    std::vector<Ranking> AskOthers(const std::string &group, const std::stop_token &stop);
    void OnRequest(const MailRequest &request);

    const WarmUpServices services;
    Inbox inbox;
};

} // namespace stoker
