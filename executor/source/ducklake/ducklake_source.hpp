#pragma once

#include "executor/source/source.hpp"

namespace stoker {

class LakeFeed;
class LakeTransaction;

//! DuckLake's tables. A version is a few counts from the metadata, which maintenance and expiry leave as they are.
class DuckLakeSource final : public WritableSource {
public:
    explicit DuckLakeSource(LakeFeed &feed) : feed(feed) {}

    ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) override;
    Change Between(duckdb::ClientContext &context, const TableRef &table, const Version &from, const Version &to,
                   bool is_stored_beside) override;
    [[nodiscard]] FirstChange FirstChangeAfter(const TableRef &table, const Version &version) const override;
    [[nodiscard]] bool NeedsContent(const Version &version) const override;
    std::string ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                const Version &to) override;
    std::unique_ptr<TableDelta> OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                          const Version &from, const Version &to) override;
    std::optional<std::string> EarlierRowsSql(duckdb::ClientContext &context, const TableRef &table,
                                              const Version &from) override;

    [[nodiscard]] std::optional<Version> Predict(const Version &before, int64_t row_count) const override;
    //! The feed finds a lake's commits by itself.
    std::optional<Version> NoteWrite(const TableRef &, const std::optional<Version> &) override { return std::nullopt; }
    [[nodiscard]] bool IsCostlyToEmpty(const Version &version) const override;
    bool HasLostFiles(duckdb::ClientContext &context, const TableRef &table, bool is_thorough) override;
    TableFittings FittingsOf(duckdb::ClientContext &context, const TableRef &table,
                             const std::vector<std::string> &dropped_columns) override;

private:
    //! Whether the feed has seen every commit between the two, and none of them changed the table.
    [[nodiscard]] bool FeedShowsNoChange(const TableRef &table, const Version &from, const Version &to) const;
    //! Whether a row may have been updated since the commit that left `predicted`, though the counts agree.
    [[nodiscard]] bool MayHideUpdate(const LakeTransaction &lake, const TableRef &table, Version predicted,
                                     const Version &to) const;

    LakeFeed &feed;
};

} // namespace stoker
