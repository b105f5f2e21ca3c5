#include "executor/source/delta/delta_source.hpp"

#include "common/sql_error.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/folder/folder_listing.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/storage/helper_threads.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <fmt/format.h>

namespace stoker {
namespace {

//! A commit's file is named by its number, in this many digits.
constexpr size_t DIGITS = 20;
constexpr std::string_view COMMIT_SUFFIX = ".json";
constexpr size_t MAX_QUESTIONS_AT_ONCE = 32;

duckdb::vector<duckdb::OpenFileInfo> FilesOf(const duckdb::LogicalGet &scan) {
    return scan.bind_data->Cast<duckdb::MultiFileBindData>().file_list->GetAllFiles();
}

class DeltaProbe final : public TableProbe {
public:
    TableHead Poll(BackgroundConnection &connection, const TableRef &table) override {
        std::optional<FolderFile> newest;
        connection.WithContext([&](duckdb::ClientContext &context) {
            auto root = duckdb::Catalog::GetCatalog(context, table.database).GetDBPath();
            duckdb::StringUtil::RTrim(root, "/");
            log = (root.starts_with("file://") ? root.substr(std::strlen("file://")) : root) + "/_delta_log/";
            newest = FindNewest(context);
        });
        if (!newest) {
            throw SqlError("no Delta commit is in {}", log);
        }
        // With its tag, since a table that is made anew counts from 0 again.
        return {.token = TokenOf(newest->info.path + newest->tag)};
    }

    std::vector<LakeFile> ListFiles(BackgroundConnection &connection, const TableRef &table) override {
        std::vector<LakeFile> files;
        connection.WithContext([&](duckdb::ClientContext &context) {
            const auto listed = FilesOf(*BindTableScan(context, *FindTableEntry(context, table), 0));
            files.resize(listed.size());
            // The extension drops the sizes that the log has.
            const auto describe = [&](size_t i) {
                const auto found = known.find(listed[i].path);
                files[i] = found != known.end() ? found->second : DescribeFile(context, listed[i]).AsLakeFile();
                files[i].is_written_once = true;
            };
            ForEachInParallel(files.size(), MAX_QUESTIONS_AT_ONCE, describe, WorkFor::BACKGROUND);
        });
        known.clear();
        for (const auto &file : files) {
            known.emplace(file.path, file);
        }
        return files;
    }

private:
    //! Among the commits whose numbers begin so.
    std::optional<FolderFile> LastOf(duckdb::ClientContext &context, const std::string &prefix) const {
        auto files = duckdb::FileSystem::GetFileSystem(context).GlobFiles(
            fmt::format("{}{}*{}", log, prefix, COMMIT_SUFFIX), duckdb::FileGlobOptions::ALLOW_EMPTY);
        std::erase_if(files, [&](const duckdb::OpenFileInfo &file) {
            return file.path.size() - file.path.rfind('/') - 1 != DIGITS + COMMIT_SUFFIX.size();
        });
        return files.empty()
                   ? std::nullopt
                   : std::optional(DescribeFile(context, std::ranges::max(files, {}, &duckdb::OpenFileInfo::path)));
    }

    //! Lists a hundred commits at a time from the last one known, and the whole log only if that one is gone.
    std::optional<FolderFile> FindNewest(duckdb::ClientContext &context) {
        const auto hundred_of = [](uint64_t number) { return fmt::format("{:0{}}", number / 100, DIGITS - 2); };
        auto newest = last_number ? LastOf(context, hundred_of(*last_number)) : std::nullopt;
        for (auto next = newest ? newest : LastOf(context, ""); next;) {
            newest = next;
            last_number = std::stoull(newest->info.path.substr(newest->info.path.rfind('/') + 1));
            next = *last_number % 100 == 99 ? LastOf(context, hundred_of(*last_number + 1)) : std::nullopt;
        }
        return newest;
    }

    std::string log;
    std::optional<uint64_t> last_number;
    std::map<std::string, LakeFile> known;
};

} // namespace

std::optional<Version> DeltaSource::VersionOf(duckdb::ClientContext &context, const TableRef &table) {
    auto entry = FindTableEntry(context, table);
    if (!entry) {
        return std::nullopt;
    }
    const auto scan = BindTableScan(context, *entry, 0);
    std::vector<VersionFile> files;
    for (const auto &file : FilesOf(*scan)) {
        files.push_back({.path = file.path});
    }
    Version version{.identity = "delta"};
    NoteFiles(version, files);
    NoteScan(context, version, *scan);
    feed.Sync({.tables = {table}}, {});
    const auto known = feed.Find(table);
    const TimePoint began(Duration(duckdb::MetaTransaction::Get(context).start_timestamp.value));
    if (known && known->error.empty() && known->token_seen_at <= began) {
        version.token = known->head.token;
    }
    return version;
}

Change DeltaSource::Between(duckdb::ClientContext &, const TableRef &, const Version &from, const Version &to, bool) {
    if (from.content && to.content) {
        return from.content == to.content ? Change::NONE : Change::MODIFIED;
    }
    if (from.identity == to.identity && (from.files != to.files || from.columns != to.columns)) {
        return Change::MODIFIED;
    }
    return from.token != 0 && from.token == to.token ? Change::NONE : Change::UNKNOWN;
}

std::string DeltaSource::ObstacleToDelta(duckdb::ClientContext &, const TableRef &table, const Version &,
                                         const Version &) {
    return fmt::format("{} is a Delta table", table.Display());
}

std::unique_ptr<TableProbe> MakeDeltaProbe() {
    return std::make_unique<DeltaProbe>();
}

} // namespace stoker
