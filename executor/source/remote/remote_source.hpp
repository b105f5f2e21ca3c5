#pragma once

#include "executor/source/source.hpp"

#include <duckdb/common/open_file_info.hpp>

#include <unordered_set>

namespace duckdb {
class LogicalGet;
}

namespace stoker {

class RemoteFeed;

uint64_t TokenOf(std::string_view text);

//! A data file of one version of a table.
struct VersionFile {
    //! Files that came later sort later.
    int64_t age = 0;
    std::string path;
    //! Differs for another file of that name.
    std::string tag;

    auto operator<=>(const VersionFile &) const = default;
};

//! What the formats that the RemoteFeed polls have in common. A version is taken from the transaction's own scan, so
//! it is exact, whatever the feed has seen.
class RemoteSource : public Source {
public:
    explicit RemoteSource(RemoteFeed &feed) : feed(feed) {}

    ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) final;
    [[nodiscard]] FirstChange FirstChangeAfter(const TableRef &table, const Version &version) const final;
    [[nodiscard]] bool NeedsContent(const Version &) const override { return false; }

protected:
    //! Nothing if the table is missing.
    virtual std::optional<Version> VersionOf(duckdb::ClientContext &context, const TableRef &table) = 0;

    //! Sets the version's `layout` and `file_count`.
    static void NoteFiles(Version &version, const std::vector<VersionFile> &files);
    //! Sets its `columns` and its estimate of rows.
    static void NoteScan(duckdb::ClientContext &context, Version &version, duckdb::LogicalGet &scan);
    //! The paths of those that `from` did not have. Nothing unless they are the newest, and it had all the others.
    static std::optional<std::unordered_set<std::string>> AddedFiles(std::vector<VersionFile> files,
                                                                     const Version &from);
    static std::unique_ptr<TableDelta> RowsOfFiles(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                   std::unordered_set<std::string> paths, int64_t estimated_rows);

    RemoteFeed &feed;
};

} // namespace stoker
