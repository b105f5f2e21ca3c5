#pragma once

#include "executor/source/lake_state.hpp"
#include "executor/warmup/progress_board.hpp"

namespace stoker {

struct CatalogSnapshot;

//! The target, and then its standby if it is the active member of a virtual group.
std::vector<std::string> GroupsWarmedBy(const JobDefinition &job, const CatalogSnapshot &catalog);

//! One live process that should warm one group for one job. It points into a ClusterProgress.
struct Participant {
    const NodeProgress *node;
    //! Null until the process has started on the job.
    const JobProgress *progress;

    //! The text, behind the process's name if that is another one.
    [[nodiscard]] std::string Says(const std::string &text) const;
};

std::vector<Participant> ParticipantsIn(const ClusterProgress &cluster, int64_t job, const std::string &group);
//! For a group with no participant.
std::string WhyUnattended(const ClusterProgress &cluster, const std::string &group);
std::string NoRoomText(uint64_t skipped_bytes, const std::string &group);

//! The job as far as its slowest node has taken it. `lakes` shows what a silent node has not yet seen.
JobStatus Summarize(const std::shared_ptr<const JobDefinition> &job, const ClusterProgress &cluster,
                    const LakeStates &lakes, TimePoint now);

//! How a one-time job ends, once every node has done its part.
std::optional<JobEnd> Conclusion(const std::shared_ptr<const JobDefinition> &job, const CatalogSnapshot &catalog,
                                 const ClusterProgress &cluster, TimePoint now);

} // namespace stoker
