#pragma once

#include "executor/lookup/lookup_services.hpp"
#include "executor/lookup/lookup_status.hpp"
#include "executor/lookup/row_cache.hpp"

#include <deque>
#include <stop_token>

namespace stoker {

//! The versions of one indexed table in this process. Thread-safe.
//!
//! There are two. The newest has its keys ready, which is all that a synchronous join needs. The published one is what
//! asynchronous joins see: the newest becomes it once the files that replace cached ones are built.
class LookupIndex {
public:
    using Version = std::shared_ptr<const TableVersion>;

    LookupIndex(const LookupServices &services, LookupIndexDefinition definition);

    //! The version that a join should probe. It builds keys on the caller's thread if it must.
    //! Throws NoRoom, or whatever kept them from being read.
    Version VersionFor(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                       const std::shared_ptr<const TableShape> &shape, const LookupOptions &options);
    //! Brings both versions up to the context's transaction. With `load_all` it builds all rows that fit.
    void Refresh(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, bool load_all,
                 const std::stop_token &stop);

    //! Hears that this snapshot may have changed the table. Staleness counts from now.
    void NoteChange(SnapshotId snapshot);
    //! Hears that no snapshot up to this one has changed the table after `touched`.
    void NoteQuiet(SnapshotId touched, SnapshotId through);
    //! Frees everything, for a table that is gone.
    void Clear();

    //! The table under the index's name, or null.
    [[nodiscard]] const LakeTable *FindTable(const LakeState &lake) const;
    [[nodiscard]] BuildTerms TermsFor(const LookupOptions &options) const;
    //! All but the error.
    [[nodiscard]] LookupIndexStatus Status() const;

    const LookupIndexDefinition definition;
    const std::string lake_id;
    RowCache rows;
    std::atomic<uint64_t> probes{0};
    std::atomic<uint64_t> hits{0};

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

    [[nodiscard]] LakeMoment MomentOf(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table) const;
    //! Whether the table is known to be the same at both.
    [[nodiscard]] bool IsUnchanged(const LakeMoment &one, const LakeMoment &other) const;
    [[nodiscard]] Version FindExact(const LakeMoment &moment, const TableShape &shape) const;
    [[nodiscard]] Version FindRecent(const LakeMoment &moment, const TableShape &shape, Duration max_staleness);
    //! Whether data files that a probe of an old version may need have been deleted.
    [[nodiscard]] bool HasLostFiles(duckdb::ClientContext &context, const TableVersion &version) const;
    Version Build(TableReader &reader, const LakeMoment &moment, const std::shared_ptr<const TableShape> &shape,
                  const BuildTerms &terms, const std::stop_token &stop);
    Version BuildOnNewest(TableReader &reader, const LakeMoment &moment, const std::shared_ptr<const TableShape> &shape,
                          const Space &space, const std::stop_token &stop);
    void BuildReplacements(TableReader &reader, const TableVersion &next, BuildTerms terms);
    void Publish(Version version);
    [[nodiscard]] Version Get(const Version &which) const;
    //! Call it under the lock.
    [[nodiscard]] Duration Lag() const;

    const LookupServices services;
    //! From the first asynchronous join on, publishing waits for replacements.
    std::atomic<bool> is_probed_async;

    //! Held while keys are built. It guards `refusal`.
    std::timed_mutex building;
    std::optional<Refusal> refusal;

    mutable std::mutex mutex;
    Version newest;
    Version published;
    //! Those after the published version, oldest first.
    std::deque<Change> changes;
};

} // namespace stoker
