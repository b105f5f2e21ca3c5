#pragma once

#include "catalog/names/names_snapshot.hpp"
#include "catalog/warmup/job_scope.hpp"

#include <set>

namespace stoker {

struct SessionInfo;

struct AttachedLake {
    [[nodiscard]] LakeIdentity Identity() const { return {id, alias, is_polled}; }

    std::string id;
    std::string alias;
    int64_t snapshot_id = 0;
    NamesSnapshot names;
    bool is_polled = false;
};

//! Of live data and delete files.
struct TableSize {
    uint64_t files = 0;
    uint64_t bytes = 0;
    //! What a cache would have to hold: local files need no room.
    uint64_t bytes_to_cache = 0;
};

//! The values that a table's files have, by folded partition key.
using PartitionValues = std::map<std::string, std::set<std::optional<std::string>>>;

struct ScanMistake {
    std::string message;
    //! Within the query.
    size_t offset = 0;
};

//! The attached lakes as one statement sees them: at one version, which has every commit made before it.
class LakeInventory {
public:
    virtual ~LakeInventory() = default;

    //! Adds to the lakes what the job chooses of Iceberg catalogs, Delta tables and globs. Throws SqlError if that
    //! cannot be read, unless the job is forced.
    virtual void Poll(const JobDefinition &job) = 0;
    //! In order of alias. The other calls take these lakes and their tables.
    virtual const std::vector<AttachedLake> &Lakes() = 0;
    //! Of the files that are in any of `partitions`.
    virtual TableSize SizeOf(const AttachedLake &lake, TableId table,
                             const std::vector<PartitionChoice> &partitions) = 0;
    virtual PartitionValues PartitionsOf(const AttachedLake &lake, TableId table) = 0;
    //! How the lake spells the value that `text` has in the session, for that partition key of the table. So equal
    //! values have equal texts. Nothing if the key cannot have that value.
    virtual std::optional<std::string> SpellPartition(const TableRef &table, const std::string &key,
                                                      const std::string &text, const SessionInfo &session) = 0;
    //! Binds one SELECT of a lake's table as the session would, and runs nothing. Throws a failure that has no
    //! position.
    virtual std::optional<ScanMistake> CheckScan(const std::string &query, const SessionInfo &session) = 0;
};

} // namespace stoker
