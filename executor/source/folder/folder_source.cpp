#include "executor/source/folder/folder_source.hpp"

#include "executor/host/connections.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "executor/source/table_delta.hpp"

#include <duckdb/common/random_engine.hpp>
#include <fmt/format.h>

namespace stoker {
namespace {

//! For estimates only. The true count would cost a request for each file.
constexpr int64_t BYTES_IN_A_ROW = 8;

std::vector<VersionFile> AsVersionFiles(const std::vector<FolderFile> &listed) {
    std::vector<VersionFile> files;
    files.reserve(listed.size());
    for (const auto &file : listed) {
        files.push_back({file.time.time_since_epoch().count(), file.info.path, file.tag});
    }
    return files;
}

} // namespace

class FolderProbe final : public TableProbe {
public:
    TableHead Poll(BackgroundConnection &connection, const TableRef &table) override {
        connection.WithContext([&](duckdb::ClientContext &context) { listed = ListFolder(context, table.name); });
        Version version;
        FolderSource::NoteFiles(version, AsVersionFiles(listed));
        return {.token = version.files};
    }

    std::vector<LakeFile> ListFiles(BackgroundConnection &, const TableRef &) override {
        std::vector<LakeFile> files;
        std::ranges::transform(listed, std::back_inserter(files), &FolderFile::AsLakeFile);
        return files;
    }

private:
    std::vector<FolderFile> listed;
};

std::optional<Version> FolderSource::VersionOf(duckdb::ClientContext &context, const TableRef &table) {
    Version version{.identity = "folder"};
    try {
        const auto &files = PinnedFiles(context, table.name);
        NoteFiles(version, AsVersionFiles(files));
        version.token = version.files;
        for (const auto &file : files) {
            version.row_count += static_cast<int64_t>(file.size_bytes) / BYTES_IN_A_ROW;
        }
    } catch (const TooManyFiles &) {
        // Unlike any other version, so a view with a schedule goes on, and computes its whole query each time.
        version.token = duckdb::RandomEngine().NextRandomInteger64();
    }
    return version;
}

Change FolderSource::Between(duckdb::ClientContext &, const TableRef &, const Version &from, const Version &to, bool) {
    return from.token == to.token ? Change::NONE : Change::MODIFIED;
}

std::string FolderSource::ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                          const Version &to) {
    if (from.token != from.files || to.token != to.files) {
        return fmt::format("{} has had more than {} files", table.Display(), MAX_GLOB_FILES);
    }
    return AddedFiles(AsVersionFiles(PinnedFiles(context, table.name)), from)
               ? ""
               : fmt::format("files of {} have been replaced or removed, or added with old times", table.Display());
}

std::unique_ptr<TableDelta> FolderSource::OpenDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table,
                                                    const Version &from, const Version &to) {
    auto added = AddedFiles(AsVersionFiles(PinnedFiles(context, GlobOfTable(table).value().name)), from).value();
    return RowsOfFiles(context, table, std::move(added), to.row_count - from.row_count);
}

std::unique_ptr<TableProbe> MakeFolderProbe() {
    return std::make_unique<FolderProbe>();
}

} // namespace stoker
