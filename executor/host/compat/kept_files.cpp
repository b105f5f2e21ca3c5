#include "executor/host/compat/kept_files.hpp"

#include "executor/host/compat/lake_transaction.hpp"

#include <fmt/format.h>

namespace stoker {
namespace {

std::string KeptSql(const LakeMetadata &metadata) {
    return fmt::format("SELECT {0} FROM {1} UNION ALL SELECT {0} FROM {2} UNION ALL SELECT {0} FROM {3}",
                       "path, path_is_relative", metadata.Table("ducklake_data_file"),
                       metadata.Table("ducklake_delete_file"), metadata.Table("ducklake_files_scheduled_for_deletion"));
}

} // namespace

KeptFileCount CountKeptFiles(BackgroundConnection &connection, const std::string &alias) {
    KeptFileCount count;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const LakeTransaction lake(context, alias);
        const auto kept = lake.Select(fmt::format(
            "SELECT count(*) AS files, count(CASE WHEN CAST(path_is_relative AS INTEGER) = 0 OR path NOT LIKE "
            "'%ducklake-________-____-____-____-____________%' THEN 1 END) AS registered FROM ({}) kept",
            KeptSql(lake.Metadata())));
        count.gone = lake.Snapshot().next_file_id - kept->GetValue(0, 0).GetValue<int64_t>();
        count.registered = kept->GetValue(1, 0).GetValue<int64_t>();
    });
    return count;
}

std::vector<std::string> KeptFilePaths(BackgroundConnection &connection, const std::string &alias) {
    std::vector<std::string> paths;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const LakeTransaction lake(context, alias);
        const auto kept = lake.Select(KeptSql(lake.Metadata()));
        for (const auto &row : *kept) {
            paths.push_back(row.GetValue<std::string>(0));
        }
    });
    return paths;
}

} // namespace stoker
