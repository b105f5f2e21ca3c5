#pragma once

#include "executor/source/remote/remote_source.hpp"
#include "executor/source/remote/table_probe.hpp"

namespace stoker {

//! Attached Delta tables. A scan shows its files but not its commit, and a deletion vector changes only the latter. So
//! a version names a commit only if the log stood there both before the transaction began and after it had bound.
class DeltaSource final : public RemoteSource {
public:
    using RemoteSource::RemoteSource;

    Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from, const Version &to,
                   bool is_stored_beside) override;
    [[nodiscard]] bool NeedsContent(const Version &) const override { return true; }
    std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                const Version &to) override;

private:
    std::optional<Version> VersionOf(duckdb::ClientContext &context, const TableRef &table) override;
};

//! A poll is one listing of the end of the log.
std::unique_ptr<TableProbe> MakeDeltaProbe();

} // namespace stoker
