#pragma once

#include "executor/source/remote/remote_source.hpp"
#include "executor/source/remote/table_probe.hpp"

namespace stoker {

//! Globs of Parquet files. A version is a hash of the names, sizes and tags in one listing.
class FolderSource final : public RemoteSource {
public:
    using RemoteSource::RemoteSource;

    Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from, const Version &to,
                   bool is_stored_beside) override;
    std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                const Version &to) override;
    std::unique_ptr<TableDelta> OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                          const Version &from, const Version &to) override;

private:
    friend class FolderProbe;

    std::optional<Version> VersionOf(duckdb::ClientContext &context, const TableRef &table) override;
};

//! A poll is one listing.
std::unique_ptr<TableProbe> MakeFolderProbe();

} // namespace stoker
