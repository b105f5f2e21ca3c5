#pragma once

#include "executor/source/native/write_log.hpp"
#include "executor/source/source.hpp"

#include <atomic>
#include <functional>

namespace duckdb {
class AttachedDatabase;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

//! Tables that have no history: DuckDB's own, and those of any other attached database that is no lake.
//!
//! A version is the time at which its transaction began, and holds until this process writes the table. It means
//! nothing to another process or attachment, where only its content can be compared.
class NativeSource final : public WritableSource {
public:
    NativeSource(duckdb::DatabaseInstance &instance, std::function<TimePoint()> now);

    ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) override;
    Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from, const Version &to,
                   bool is_stored_beside) override;
    [[nodiscard]] FirstChange FirstChangeAfter(const TableRef &table, const Version &version) const override;
    [[nodiscard]] bool NeedsContent(const Version &version) const override;
    std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                const Version &to) override;

    [[nodiscard]] std::optional<Version> Predict(const Version &, int64_t) const override { return std::nullopt; }
    std::optional<Version> NoteWrite(const TableRef &table, const std::optional<Version> &before) override;
    [[nodiscard]] bool IsCostlyToEmpty(const Version &) const override { return false; }
    bool HasLostFiles(duckdb::ClientContext &, const TableRef &, bool) override { return false; }
    TableFittings FittingsOf(duckdb::ClientContext &context, const TableRef &table,
                             const std::vector<std::string> &dropped_columns) override;

    //! Call it once a user's transaction has changed the table.
    void NoteCommit(TableNews news);

    WriteLog log;

private:
    [[nodiscard]] std::string IdentityOf(const duckdb::AttachedDatabase &database) const;
    uint64_t LatestCommitOf(duckdb::AttachedDatabase &database);

    duckdb::DatabaseInstance &instance;
    const std::function<TimePoint()> now;
    const std::string log_id;
    //! Stands in for the commit clock of the databases that show none.
    std::atomic<uint64_t> foreign_commits{0};
};

} // namespace stoker
