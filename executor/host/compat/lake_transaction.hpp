#pragma once

#include "common/time.hpp"
#include "executor/host/compat/lake_metadata.hpp"

#include <duckdb.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stoker {

//! The snapshot that a transaction reads. It has the layout of DuckLake's own type.
struct LakeSnapshot {
    int64_t id = 0;
    int64_t schema_version = 0;
    int64_t next_catalog_id = 0;
    int64_t next_file_id = 0;
};

//! DuckLake's part of a session's open transaction. It must not outlive that transaction.
//!
//! DuckLake reads a lake's metadata on a connection of its own, and rewrites that metadata in place. So only that
//! connection sees the metadata as the session's scans do. SQL cannot reach it: this calls methods that DuckLake
//! exports.
class LakeTransaction {
public:
    //! Starts DuckLake's transaction if the session has not used the lake yet. It works while the session is binding or
    //! running a statement, and inside BackgroundConnection::WithContext. Throws if the database is no lake.
    LakeTransaction(duckdb::ClientContext &context, duckdb::AttachedDatabase &lake);
    LakeTransaction(duckdb::ClientContext &context, const std::string &alias);

    //! The first call in a transaction fixes the snapshot, as the first scan would. Later calls run no query.
    [[nodiscard]] LakeSnapshot Snapshot() const;
    //! Whether the transaction has changed the lake. The metadata shows no such change before the commit.
    [[nodiscard]] bool HasChanges() const;

    [[nodiscard]] const LakeMetadata &Metadata() const { return metadata; }
    //! Runs `Metadata().Query(select)` in the metadata transaction, and throws if it fails. A failure can spoil the
    //! session's transaction, so name no table that may be missing without asking HasTable first.
    [[nodiscard]] duckdb::unique_ptr<duckdb::MaterializedQueryResult> Select(std::string_view select) const;
    //! Nothing if the snapshot has expired.
    [[nodiscard]] std::optional<TimePoint> CommitTime(int64_t snapshot) const;
    //! For the metadata tables that DuckLake makes on demand, such as `ducklake_inlined_delete_7`.
    [[nodiscard]] bool HasTable(const std::string &name) const;

    //! DuckLake's connection to the metadata.
    [[nodiscard]] duckdb::Connection &MetadataConnection() const { return *connection; }

private:
    duckdb::Transaction *transaction;
    duckdb::Connection *connection;
    LakeMetadata metadata;
};

//! These read a column of the metadata, where SQLite gives only text. NULL counts as 0.
TimePoint TimeIn(const duckdb::Value &value);
int64_t NumberIn(const duckdb::Value &value);

//! Takes one of DuckLake's transactions.
duckdb::Connection &MetadataConnectionOf(duckdb::Transaction &transaction);

//! Where the metadata is, given a connection that DuckLake opened. Its search path is exactly that schema.
LakeMetadata MetadataOf(duckdb::ClientContext &metadata_context);

} // namespace stoker
