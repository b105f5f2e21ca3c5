#include "catalog/warmup/job_scope.hpp"

#include "common/sql_text.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace stoker {
namespace {

//! Holds the run state of a lake's materialized views.
constexpr std::string_view OWN_SCHEMA = "stoker";

bool Names(const TableRef &table, LakeIdentity lake, const LakeName &name) {
    return EqualsIgnoringCase(table.name, name.name) && EqualsIgnoringCase(table.schema, name.schema) &&
           StateIdOf(table.database_id) == lake.id && (!table.IsGlob() || table.name == name.name);
}

bool NamesLake(const TablePattern &pattern, const std::string &folded_alias) {
    return !folded_alias.empty() && pattern.lake.ToString() != "*" && pattern.lake.Matches(folded_alias);
}

//! The fields of each NameRange that may hold a chosen table.
std::set<std::tuple<std::string_view, bool, std::string_view>> Ranges(const JobDefinition &job, LakeIdentity lake) {
    if (job.IsWholeGroup() && !lake.is_polled) {
        return {{"", false, ""}};
    }
    std::set<std::tuple<std::string_view, bool, std::string_view>> ranges;
    for (const auto &item : job.tables) {
        if (StateIdOf(item.table.database_id) == lake.id) {
            ranges.emplace(item.table.schema, true, item.table.name);
        }
    }
    if (job.filter) {
        const std::string alias = FoldCase(lake.alias);
        for (const auto &pattern : job.filter->Includes()) {
            if (lake.is_polled ? NamesLake(pattern, alias) : pattern.lake.Matches(alias)) {
                ranges.emplace(pattern.schema.Prefix(), pattern.schema.IsLiteral(), pattern.table.Prefix());
            }
        }
    }
    return ranges;
}

} // namespace

bool PatternsName(const JobDefinition &job, std::string_view alias) {
    const auto folded = FoldCase(alias);
    return job.filter &&
           std::ranges::any_of(job.filter->Includes(), [&](auto &pattern) { return NamesLake(pattern, folded); });
}

bool ChoosesTable(const JobDefinition &job, LakeIdentity lake, const LakeName &name) {
    if (name.is_view) {
        return false;
    }
    if (!job.tables.empty()) {
        return std::ranges::any_of(job.tables, [&](const JobTable &item) { return Names(item.table, lake, name); });
    }
    const auto is_named_by = [&](const TablePattern &pattern) {
        return NamesLake(pattern, FoldCase(lake.alias)) && pattern.schema.Matches(FoldCase(name.schema)) &&
               pattern.table.Matches(FoldCase(name.name));
    };
    if (lake.is_polled && !(job.filter && std::ranges::any_of(job.filter->Includes(), is_named_by))) {
        return false;
    }
    return !EqualsIgnoringCase(name.schema, OWN_SCHEMA) &&
           (!job.filter || job.filter->Matches(lake.alias, name.schema, name.name));
}

std::vector<const LakeName *> ChosenTables(const JobDefinition &job, LakeIdentity lake, const NamesSnapshot &names) {
    std::vector<const LakeName *> chosen;
    for (const auto &[schema_prefix, whole_schema, name_prefix] : Ranges(job, lake)) {
        names.Scan({schema_prefix, whole_schema, name_prefix}, [&](const LakeName &name) {
            if (ChoosesTable(job, lake, name)) {
                chosen.push_back(&name);
            }
        });
    }
    std::ranges::sort(chosen, {}, &LakeName::id);
    chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
    return chosen;
}

std::vector<PartitionChoice> ChosenPartitions(const JobDefinition &job, LakeIdentity lake, const LakeName &name) {
    if (job.tables.empty()) {
        return {PartitionChoice()};
    }
    std::vector<PartitionChoice> partitions;
    for (const auto &item : job.tables) {
        if (Names(item.table, lake, name)) {
            partitions.push_back(item.partition);
        }
    }
    return partitions;
}

} // namespace stoker
