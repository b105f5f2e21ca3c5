#include "executor/warmup/lake_files.hpp"

#include "common/sql_text.hpp"
#include "executor/source/remote/remote_feed.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

std::string Unreadable(std::string_view alias, std::string_view error) {
    return fmt::format("lake \"{}\" cannot be read: {}", alias, error);
}

//! Patterns and whole-group jobs take any lake, so for them a lake that was made anew stands in for the old one.
bool IsAttached(const JobDefinition &job, const JobLake &lake, const LakeStates &states) {
    return states.Find(lake.id) || (job.tables.empty() && std::ranges::any_of(states, [&](const auto &entry) {
                                        return EqualsIgnoringCase(entry.second->alias, lake.alias);
                                    }));
}

} // namespace

LakeSurvey SurveyLakes(const WarmUpServices &services) {
    LakeSurvey lakes{services.feed.States(), services.feed.Failures()};
    for (const auto &[id, state] : services.remote.States()) {
        lakes.states.Set(id, state);
    }
    return lakes;
}

std::shared_ptr<const LakeState> FindLake(const WarmUpServices &services, const std::string &id) {
    if (auto lake = services.feed.Find(id)) {
        return lake;
    }
    const auto polled = services.remote.States();
    return polled.Find(id) ? *polled.Find(id) : nullptr;
}

std::string PartitionKey(const PartitionValue &value) {
    return FoldCase(value.transform == "identity" ? value.column
                                                  : value.transform.substr(0, value.transform.find('(')));
}

bool InAnyPartition(const LakeTable &table, const LakeFile &file, const std::vector<PartitionChoice> &partitions) {
    const LakeFile *data_file = file.data_file_id ? table.data_files.Find(*file.data_file_id) : &file;
    return data_file && std::ranges::any_of(partitions, [&](const PartitionChoice &choice) {
               return std::ranges::all_of(choice, [&](const auto &condition) {
                   bool has_key = false;
                   for (const auto &value : data_file->partition) {
                       if (PartitionKey(value) == condition.first) {
                           has_key = true;
                           if (value.value == condition.second) {
                               return true;
                           }
                       }
                   }
                   return !has_key;
               });
           });
}

void ForEachFile(const LakeTable &table, const FileVisitor &visit) {
    for (const auto *files : {&table.data_files, &table.delete_files}) {
        for (const auto &[id, file] : *files) {
            visit(file);
        }
    }
}

void DiffFiles(const LakeTable *before, const LakeTable *after, const FileVisitor &on_ended,
               const FileVisitor &on_added) {
    const LakeTable empty;
    for (const auto files : {&LakeTable::data_files, &LakeTable::delete_files}) {
        Diff((before ? *before : empty).*files, (after ? *after : empty).*files,
             [&](FileId, const LakeFile *old_file, const LakeFile *new_file) {
                 if (old_file && new_file && old_file->path == new_file->path) {
                     return;
                 }
                 if (old_file) {
                     on_ended(*old_file);
                 }
                 if (new_file) {
                     on_added(*new_file);
                 }
             });
    }
}

std::vector<FileKey> EndedFiles(const LakeState &before, const LakeState &after) {
    std::vector<FileKey> ended;
    Diff(before.tables, after.tables, [&](TableId, const LakeTable *old_table, const LakeTable *new_table) {
        if (old_table) {
            DiffFiles(
                old_table, new_table, [&](const LakeFile &file) { ended.push_back(KeyOf(file)); },
                [](const LakeFile &) {});
        }
    });
    return ended;
}

std::vector<ChosenFile> ChosenFiles(const JobDefinition &job, const LakeState &lake) {
    std::vector<ChosenFile> chosen;
    for (const LakeName *name : ChosenTables(job, IdentityOf(lake), lake.names)) {
        const LakeTable &table = *lake.tables.Find(name->id);
        const auto partitions = ChosenPartitions(job, IdentityOf(lake), *name);
        ForEachFile(table, [&](const LakeFile &file) {
            if (InAnyPartition(table, file, partitions)) {
                chosen.push_back({&lake, name->id, &table, &file});
            }
        });
    }
    std::ranges::sort(chosen, std::greater(), [](const ChosenFile &item) { return item.file->id; });
    return chosen;
}

std::string TroubleIn(const JobDefinition &job, const LakeState &lake) {
    const auto chosen = ChosenTables(job, IdentityOf(lake), lake.names);
    if (lake.is_polled ? !lake.has_names && PatternsName(job, lake.alias) : !chosen.empty()) {
        return Unreadable(lake.alias, lake.error);
    }
    for (const auto *name : chosen) {
        if (const auto &error = lake.tables.Find(name->id)->error; !error.empty()) {
            return fmt::format("{} cannot be read: {}", lake.RefTo(name->schema, name->name).Display(), error);
        }
    }
    return {};
}

std::string LakeTrouble(const JobDefinition &job, const LakeSurvey &lakes) {
    const auto &[states, failures] = lakes;
    for (const auto &lake : job.lakes) {
        if (lake.required && !IsAttached(job, lake, states)) {
            const auto failure = std::ranges::find(failures, lake.alias, &LakeFailure::alias);
            return failure != failures.end() ? Unreadable(lake.alias, failure->error)
                                             : fmt::format("lake \"{}\" is not attached", lake.alias);
        }
    }
    if (states.empty()) {
        return failures.empty() ? "no lake is attached" : Unreadable(failures.front().alias, failures.front().error);
    }
    for (const auto &[id, lake] : states) {
        if (auto trouble = lake->error.empty() ? "" : TroubleIn(job, *lake); !trouble.empty()) {
            return trouble;
        }
    }
    return {};
}

} // namespace stoker
