#pragma once

#include <duckdb/common/open_file_info.hpp>
#include <duckdb/function/table_function.hpp>

#include <optional>

namespace stoker {

struct ScannedSnapshotOfIceberg {
    bool operator==(const ScannedSnapshotOfIceberg &) const = default;

    //! Both are empty for a table that has never been written.
    int64_t id = 0;
    std::string manifest_list;
};

//! Whether the loaded `iceberg` is the build whose private state is known here.
bool IsKnownIcebergBuild(duckdb::DatabaseInstance &database);

//! The snapshot that a scan of a catalog's table has picked. Nothing for any other scan, or another build.
//!
//! A scan picks it by comparing the transaction's start with the writers' clocks, in whatever metadata the catalog's
//! attachment had. No public call names it, so this reads the function's private state.
std::optional<ScannedSnapshotOfIceberg> SnapshotOfIcebergScan(duckdb::DatabaseInstance &database,
                                                              const duckdb::TableFunction &scan);

//! The manifests that the list has after `manifest`, each to be opened as the extension has opened that one.
duckdb::vector<duckdb::OpenFileInfo> ManifestsBeside(duckdb::ClientContext &context, const std::string &list,
                                                     const duckdb::OpenFileInfo &manifest);

//! Binding a table turns the credentials that its catalog vends into a secret, which only a rollback removes. This has
//! each commit of the session remove its own.
void DropVendedSecretsAfterCommits(duckdb::ClientContext &context);

} // namespace stoker
