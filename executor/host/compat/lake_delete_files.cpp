#include "executor/host/compat/lake_delete_files.hpp"

#include "common/log.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/lake_commit.hpp"
#include "executor/host/connections.hpp"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/types/uuid.hpp>

namespace stoker {

namespace {

struct DeleteFile {
    //! The option that opens it, for read_parquet and for COPY.
    [[nodiscard]] std::string KeyOption(std::string_view separator) const {
        return key.empty() ? ""
                           : fmt::format(", encryption_config {} {{footer_key_value: from_base64({})}}", separator,
                                         QuoteString(key));
    }
    [[nodiscard]] std::string Scan() const {
        return fmt::format("system.main.read_parquet({}, hive_partitioning = false{})", QuoteString(folder + path),
                           KeyOption("="));
    }

    int64_t id = 0;
    //! Where `path` starts. Empty if that is absolute.
    std::string folder;
    std::string path;
    std::string key;
};

std::vector<DeleteFile> ParquetDeleteFiles(const LakeCommitInProgress &commit, const std::string &condition) {
    const auto rows =
        commit.Select("SELECT d.delete_file_id, d.path, coalesce(d.encryption_key, '') AS file_key, "
                      "CASE WHEN NOT d.path_is_relative THEN '' WHEN NOT t.path_is_relative THEN t.path "
                      "ELSE s.path || t.path END AS folder, "
                      "d.path_is_relative AND t.path_is_relative AND s.path_is_relative AS is_under_data_path "
                      "FROM {m}delete_file d JOIN {m}table t ON t.table_id = d.table_id AND t.end_snapshot IS NULL "
                      "JOIN {m}schema s ON s.schema_id = t.schema_id WHERE d.format = 'parquet' AND {0}",
                      condition);
    std::vector<DeleteFile> files;
    for (const auto &row : *rows) {
        files.push_back({row.GetValue<int64_t>(0),
                         (row.GetValue<bool>(4) ? commit.data_path : "") + row.GetValue<std::string>(3),
                         row.GetValue<std::string>(1), row.GetValue<std::string>(2)});
    }
    return files;
}

} // namespace

bool MayDeleteAnyOf(const LakeCommitInProgress &commit, int64_t delete_file_id, const std::vector<int64_t> &positions) {
    const auto files = ParquetDeleteFiles(commit, fmt::format("d.delete_file_id = {}", delete_file_id));
    try {
        return files.empty() ||
               OpenBeside(commit.session)
                       .Query(fmt::format("FROM {} WHERE pos IN ({})", files[0].Scan(), fmt::join(positions, ", ")))
                       ->RowCount() > 0;
    } catch (const std::exception &error) {
        LogFailure("could not read a delete file to check a commit", error);
        return true;
    }
}

void CorrectDeleteDates(const LakeCommitInProgress &commit, std::vector<ReplacedFile> &replaced) {
    using Reader = duckdb::MultiFileReader;
    const auto hoped = commit.read.id + 1;
    const auto misdated = fmt::format("d.delete_file_id >= {} AND d.partial_max = {}", commit.FirstOwnFile(), hoped);
    for (const auto &file : ParquetDeleteFiles(commit, misdated)) {
        const auto path = fmt::format("{}ducklake-{}-delete.parquet", file.path.substr(0, file.path.rfind('/') + 1),
                                      duckdb::UUID::ToString(duckdb::UUIDv7::GenerateRandomUUID()));
        const auto written =
            OpenBeside(commit.session)
                .Query(
                    fmt::format("COPY (SELECT file_path, pos, CASE {0} WHEN {1} THEN {2} ELSE {0} END AS {0} FROM {3} "
                                "ORDER BY pos) TO {4} "
                                "(FORMAT parquet, RETURN_STATS, FIELD_IDS {{file_path: {5}, pos: {6}, {0}: {7}}}{8})",
                                "_ducklake_internal_snapshot_id", hoped, commit.id, file.Scan(),
                                QuoteString(file.folder + path), +Reader::FILENAME_FIELD_ID, +Reader::ORDINAL_FIELD_ID,
                                +Reader::LAST_UPDATED_SEQUENCE_NUMBER_ID, file.KeyOption("")));
        replaced.push_back({file.folder + file.path, file.folder + path});
        commit.Write(
            "UPDATE {m}delete_file SET path = {0}, file_size_bytes = {1}, footer_size = {2}, partial_max = {3} "
            "WHERE delete_file_id = {4}",
            QuoteString(path), written->GetValue(2, 0).ToString(), written->GetValue(3, 0).ToString(), commit.id,
            file.id);
    }
}

} // namespace stoker
