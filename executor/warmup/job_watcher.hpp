#pragma once

#include "executor/cluster/mailbox.hpp"
#include "executor/warmup/chore.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <map>

namespace stoker {

class LocalJobs;
class ProgressBoard;
struct StatementContext;

//! Watches jobs across all nodes: for WAIT WARM UP JOB, and to record the end of one-time jobs. Thread-safe.
class JobWatcher {
public:
    JobWatcher(const WarmUpServices &services, ProgressBoard &board, LocalJobs &local_jobs);

    //! For one job, or all that are live. Throws a SqlError as soon as it is clear that one will not become warm.
    void Wait(std::optional<int64_t> id, StatementContext &statement);
    //! Soon records the end of each one-time job that every node has done. Quick.
    void ConcludeJobs();

private:
    void Conclude(const std::stop_token &stop);
    void AnswerOthersWaits(const std::stop_token &stop);

    const WarmUpServices services;
    ProgressBoard &board;
    LocalJobs &local_jobs;
    Chore concluding;
    Chore answering;

    Mutex mutex;
    //! The jobs of each wait, by its token.
    std::map<std::string, std::vector<int64_t>> unanswered STOKER_GUARDED_BY(mutex);
    //! A wait is answered with the cursor, once this process has caught up for it.
    Inbox waits;
};

} // namespace stoker
