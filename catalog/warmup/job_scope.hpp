#pragma once

#include "catalog/names/names_snapshot.hpp"
#include "catalog/warmup/job_definition.hpp"

#include <vector>

namespace stoker {

//! A lake as a job tells it from others: listed tables go by its identity, and patterns by its alias.
struct LakeIdentity {
    std::string_view id;
    std::string_view alias;
    //! Polling costs requests, so only a job that names such a database, or a table of it, chooses there.
    bool is_polled = false;
};

//! Whether an INCLUDE names this database, by a lake part other than `*`.
bool PatternsName(const JobDefinition &job, std::string_view alias);

//! Plain views are never chosen, and Stoker's own schema only by name.
bool ChoosesTable(const JobDefinition &job, LakeIdentity lake, const LakeName &name);

//! In order of id, and alive for as long as `names` is. Reads only the ranges that literal prefixes leave open.
std::vector<const LakeName *> ChosenTables(const JobDefinition &job, LakeIdentity lake, const NamesSnapshot &names);

//! What the job takes of a table that it chooses: the files that are in any of these.
std::vector<PartitionChoice> ChosenPartitions(const JobDefinition &job, LakeIdentity lake, const LakeName &name);

} // namespace stoker
