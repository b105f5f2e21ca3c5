#pragma once

#include "catalog/warmup/job_scope.hpp"
#include "executor/cache/file_key.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <functional>

namespace stoker {

using FileVisitor = std::function<void(const LakeFile &)>;

//! The attached lakes at one moment.
struct LakeSurvey {
    LakeStates states;
    std::vector<LakeFailure> failures;
};

//! What both feeds have read so far.
LakeSurvey SurveyLakes(const WarmUpServices &services);
//! Null if it is not attached.
std::shared_ptr<const LakeState> FindLake(const WarmUpServices &services, const std::string &id);

//! Only the store knows the version of a file that was registered.
inline FileKey KeyOf(const LakeFile &file) {
    const bool is_known_by_name =
        file.is_written_once ? HasUuidInName(file.path) : file.tag.empty() && IsNamedByDuckLake(file.path);
    return {file.path, file.size_bytes, is_known_by_name ? "" : FileKey::ANY_VERSION};
}

inline LakeIdentity IdentityOf(const LakeState &lake) {
    return {lake.id, lake.alias, lake.is_polled};
}

//! What PARTITION calls it: the column, or else the transform, as the lake's directory names do.
std::string PartitionKey(const PartitionValue &value);

//! A delete file is where its data file is. A file that is not partitioned by a key may hold any value of it.
bool InAnyPartition(const LakeTable &table, const LakeFile &file, const std::vector<PartitionChoice> &partitions);

//! Data files, then delete files.
void ForEachFile(const LakeTable &table, const FileVisitor &visit);

//! A null table has no files.
void DiffFiles(const LakeTable *before, const LakeTable *after, const FileVisitor &on_ended,
               const FileVisitor &on_added);

//! A file that a job chooses. It points into a LakeState.
struct ChosenFile {
    const LakeState *lake;
    TableId table_id;
    const LakeTable *table;
    const LakeFile *file;
};

//! Newest first.
std::vector<ChosenFile> ChosenFiles(const JobDefinition &job, const LakeState &lake);

//! The files that have left a lake between two of its states.
std::vector<FileKey> EndedFiles(const LakeState &before, const LakeState &after);

//! Why the job cannot read what it chooses in a lake that has an error, or empty.
std::string TroubleIn(const JobDefinition &job, const LakeState &lake);

//! Why the job cannot see all that it should warm, or empty.
std::string LakeTrouble(const JobDefinition &job, const LakeSurvey &lakes);

} // namespace stoker
