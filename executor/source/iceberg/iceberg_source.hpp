#pragma once

#include "executor/source/remote/remote_source.hpp"
#include "executor/source/remote/table_probe.hpp"

namespace stoker {

//! The tables of an attached Iceberg REST catalog. A version is the snapshot that the scan has picked.
class IcebergSource final : public RemoteSource {
public:
    using RemoteSource::RemoteSource;

    Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from, const Version &to,
                   bool is_stored_beside) override;
    std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                const Version &to) override;
    std::unique_ptr<TableDelta> OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                          const Version &from, const Version &to) override;

private:
    std::optional<Version> VersionOf(duckdb::ClientContext &context, const TableRef &table) override;
    //! Whether commits of just this kind lead from one to the other.
    bool IsAll(TableHead::Operation operation, const TableRef &table, const Version &from, const Version &to);
};

} // namespace stoker
