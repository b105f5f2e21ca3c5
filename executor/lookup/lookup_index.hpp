#pragma once

#include "common/mutex.hpp"
#include "executor/lookup/lookup_services.hpp"
#include "executor/lookup/lookup_status.hpp"
#include "executor/lookup/row_cache.hpp"

#include <deque>
#include <stop_token>

namespace stoker {

//! The versions of one index in this process. Thread-safe.
//!
//! There are two. The newest has its keys ready, which is all that a synchronous join needs. The published one is what
//! asynchronous joins see: the newest becomes it once the files that replace cached ones are built.
class LookupIndex {
public:
    using Version = std::shared_ptr<const TableVersion>;

    LookupIndex(const LookupServices &services, LookupIndexDefinition definition, std::shared_ptr<RowCache> rows);

    //! The version that a join should probe. It builds keys on the caller's thread if it must.
    //! Throws NoRoom, or whatever kept them from being read.
    Version VersionFor(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                       const std::shared_ptr<const TableShape> &shape, const LookupOptions &options);
    //! The version of exactly that snapshot, or null. It builds nothing, but gives a refresh some `patience` to end.
    Version FindReady(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, SnapshotId snapshot,
                      const TableShape &shape, Duration patience);
    //! The same for a view's refresh, which can outlast several commits and so builds its own version. It also builds
    //! the rows that are missing, if they are few.
    Version CatchUp(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                    const std::shared_ptr<const TableShape> &shape);
    //! Throws NoRoom if the table's keys cannot fit, as far as the feed shows.
    void RequireRoom(const BuildTerms &terms);
    //! Brings both versions up to the context's transaction, and builds the rows that plain queries have missed.
    //! With `load_all` it builds all rows that fit.
    void Refresh(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, bool load_all,
                 const std::stop_token &stop);

    //! Hears that this snapshot may have changed the table. Staleness counts from now.
    void NoteChange(SnapshotId snapshot);
    //! Hears that no snapshot up to this one has changed the table after `touched`.
    void NoteQuiet(SnapshotId touched, SnapshotId through);
    //! Frees what this process holds. The files stay on the disk.
    void Clear();
    //! Removes from the disk the keys and rows that no version needs any more.
    void Sweep();
    void RemoveKeysFromDisk() const;

    //! The table under the index's name, or null.
    [[nodiscard]] const LakeTable *FindTable(const LakeState &lake) const;
    //! For work that begins now, on a query's behalf.
    [[nodiscard]] BuildTerms TermsFor(const LookupOptions &options);
    //! Whether it has a version, and the files of its keys are as they were written.
    [[nodiscard]] bool IsIntact() const;
    //! Null before the first build.
    [[nodiscard]] Version Newest() const;
    //! All but the error, and with only the bytes of its own keys.
    [[nodiscard]] LookupIndexStatus Status() const;

    const LookupIndexDefinition definition;
    const std::string lake_id;
    //! On the shelf.
    const std::string key_folder;
    const std::shared_ptr<RowCache> rows;
    std::atomic<uint64_t> probes{0};
    std::atomic<uint64_t> hits{0};
    std::atomic<uint64_t> fallback_scans{0};
    //! What the last query took that scanned because the index was behind.
    std::atomic<Duration> last_scan_time{Duration::zero()};

private:
    struct Change {
        SnapshotId snapshot;
        Duration noted_at;
    };
    //! Why the keys of one snapshot did not fit, so that each join need not find it out again.
    struct Refusal {
        LakeMoment moment;
        uint64_t max_disk_bytes;
        uint64_t max_memory_bytes;
        std::string reason;
    };

    //! Of the transaction. It waits for the feed if that has not read the lake, or has not noticed a restore.
    [[nodiscard]] LakeMoment PresentMoment(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                           const std::stop_token &stop) const;
    //! Forgets the versions whose files have been written to or removed.
    void DropDamaged();
    //! Whether the table is known to be the same at both.
    [[nodiscard]] bool IsUnchanged(const LakeMoment &one, const LakeMoment &other) const;
    [[nodiscard]] Version FindExact(const LakeMoment &moment, const TableShape &shape) const;
    [[nodiscard]] Version FindRecent(const LakeMoment &moment, const TableShape &shape, Duration max_staleness);
    //! Whether data files that a probe of an old version may need have been deleted.
    [[nodiscard]] bool HasLostFiles(duckdb::ClientContext &context, const TableVersion &version) const;
    Version Build(duckdb::ClientContext &context, TableReader &reader, const LakeMoment &moment,
                  const std::shared_ptr<const TableShape> &shape, const BuildTerms &terms, const std::stop_token &stop);
    Version BuildOnNewest(duckdb::ClientContext &context, TableReader &reader, const LakeMoment &moment,
                          const std::shared_ptr<const TableShape> &shape, const Space &space,
                          const std::stop_token &stop);
    void Publish(Version version);
    //! Lets other processes, and later ones, find the version's keys.
    void WriteManifest(const TableVersion &version, const BuildTerms &terms);
    [[nodiscard]] Version Published() const;
    [[nodiscard]] Duration Lag() const STOKER_REQUIRES(mutex);

    const LookupServices services;
    //! From the first asynchronous join on, publishing waits for replacements.
    std::atomic<bool> is_probed_async;
    std::atomic<bool> has_opened_rows{false};
    std::atomic<uint64_t> blocking_builds{0};
    std::atomic<uint64_t> background_builds{0};

    //! Held while keys are built. It guards `refusal`.
    std::timed_mutex building;
    std::optional<Refusal> refusal;

    mutable Mutex mutex;
    Version newest STOKER_GUARDED_BY(mutex);
    Version published STOKER_GUARDED_BY(mutex);
    //! No commit after the first of these, up to the second, has touched the table.
    std::pair<SnapshotId, SnapshotId> quiet STOKER_GUARDED_BY(mutex);
    //! Those after the published version, oldest first.
    std::deque<Change> changes STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
