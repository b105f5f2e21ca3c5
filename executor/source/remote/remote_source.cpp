#include "executor/source/remote/remote_source.hpp"

#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/compat/driven_scan.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/table_delta.hpp"
#include "executor/source/table_scan.hpp"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <span>

namespace stoker {
namespace {

//! A sum, so that their order does not count.
uint64_t HashOf(std::span<const VersionFile> files) {
    uint64_t sum = 0;
    for (const auto &file : files) {
        sum += TokenOf(file.path + '\0' + file.tag);
    }
    return sum;
}

class NewFiles final : public TableDelta {
public:
    NewFiles(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, std::unordered_set<std::string> paths,
             int64_t estimated_rows)
        : context(context), table(table), paths(std::move(paths)), estimated_rows(estimated_rows) {}

    [[nodiscard]] uint64_t TouchedRows() const override { return std::max<int64_t>(estimated_rows, 0); }

    std::shared_ptr<duckdb::ColumnDataCollection> Read(const duckdb::vector<duckdb::column_t> &columns) override {
        const auto get = BindTableScan(context, table, 0);
        DrivenScan scan{get->function, *get->bind_data, columns};
        scan.is_wanted = [&](const duckdb::OpenFileInfo &file) { return paths.contains(file.path); };
        duckdb::vector<duckdb::LogicalType> types;
        for (const auto column : columns) {
            types.push_back(get->returned_types[column]);
        }
        // It makes room for the weight, and gives a scan of no columns its rows.
        scan.columns.push_back(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
        types.emplace_back(duckdb::LogicalType::BIGINT);
        auto rows =
            std::make_shared<duckdb::ColumnDataCollection>(duckdb::BufferManager::GetBufferManager(context), types);
        Drive(context, scan, [&](duckdb::DataChunk &chunk) {
            chunk.data.back().Reference(duckdb::Value::BIGINT(1));
            rows->Append(chunk);
        });
        return rows;
    }

private:
    duckdb::ClientContext &context;
    duckdb::TableCatalogEntry &table;
    const std::unordered_set<std::string> paths;
    const int64_t estimated_rows;
};

} // namespace

uint64_t TokenOf(std::string_view text) {
    return XXH3_64bits(text.data(), text.size());
}

ReadSet RemoteSource::VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    ReadSet versions;
    for (const auto &table : tables) {
        if (auto version = VersionOf(context, table)) {
            version->snapshot_time = TimePoint(Duration(duckdb::MetaTransaction::Get(context).start_timestamp.value));
            versions[table.Key()] = *std::move(version);
        }
    }
    return versions;
}

FirstChange RemoteSource::FirstChangeAfter(const TableRef &table, const Version &version) const {
    const auto known = feed.Find(table);
    if (!known || !known->is_followed || !known->error.empty() || !version.snapshot_time) {
        return {.is_known = false};
    }
    const auto &seen = known->tokens;
    const auto read = std::ranges::find(seen.rbegin(), seen.rend(), version.token, &RemoteTable::Sighting::token);
    if (read != seen.rend()) {
        return {read == seen.rbegin() ? std::nullopt : std::optional(read.base()->time)};
    }
    const bool is_ahead_of_feed =
        known->polled_at < *version.snapshot_time && known->head.visible_at <= *version.snapshot_time;
    return {is_ahead_of_feed ? std::nullopt : std::optional(std::min(*version.snapshot_time, seen.back().time))};
}

void RemoteSource::NoteFiles(Version &version, const std::vector<VersionFile> &files) {
    version.files = HashOf(files);
    version.layout = version.files;
    version.file_count = std::ssize(files);
}

void RemoteSource::NoteScan(duckdb::ClientContext &context, Version &version, duckdb::LogicalGet &scan) {
    version.columns = TokenOf(fmt::format("{} {}", scan.names, ColumnsOfScan(*scan.bind_data).fields));
    version.row_count = static_cast<int64_t>(scan.EstimateCardinality(context));
}

std::optional<std::unordered_set<std::string>> RemoteSource::AddedFiles(std::vector<VersionFile> files,
                                                                        const Version &from) {
    std::ranges::sort(files);
    if (std::ssize(files) < from.file_count || HashOf(std::span(files).first(from.file_count)) != from.files) {
        return std::nullopt;
    }
    std::unordered_set<std::string> added;
    for (auto &file : files | std::views::drop(from.file_count)) {
        added.insert(std::move(file.path));
    }
    // A table can list a file twice.
    const auto is_added = [&](const VersionFile &file) { return added.contains(file.path); };
    return std::ranges::any_of(files | std::views::take(from.file_count), is_added) ? std::nullopt
                                                                                    : std::optional(added);
}

std::unique_ptr<TableDelta> RemoteSource::RowsOfFiles(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                      std::unordered_set<std::string> paths, int64_t estimated_rows) {
    return std::make_unique<NewFiles>(context, table, std::move(paths), estimated_rows);
}

} // namespace stoker
