#include "executor/source/ducklake/lake_attachment.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/ducklake/lake_reader.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <xxhash.h>

#include <algorithm>

namespace stoker {

namespace {

std::string AttachOption(const duckdb::AttachedDatabase &database, std::string_view name) {
    for (const auto &[key, value] : database.GetAttachOptions()) {
        if (EqualsIgnoringCase(key, name)) {
            return value.ToString();
        }
    }
    return {};
}

std::string StoredDataPath(BackgroundConnection &connection, const LakeMetadata &metadata) {
    const MetadataTransaction transaction(connection, metadata);
    const auto rows = connection.Query(metadata.Query(
        fmt::format("SELECT m.value FROM {} m WHERE m.key = 'data_path'", metadata.Table("ducklake_metadata"))));
    return rows->RowCount() > 0 ? rows->GetValue(0, 0).ToString() : "";
}

IdentifiedLake FindMetadata(BackgroundConnection &connection, const LakeAttachment &lake) {
    IdentifiedLake found;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const auto databases = duckdb::DatabaseManager::Get(context).GetDatabases();
        const auto attached =
            std::ranges::find(databases, lake.oid, [](const auto &database) { return database->oid; });
        if (attached == databases.end()) {
            throw SqlError("the lake has been detached");
        }
        const LakeTransaction transaction(context, **attached);
        found.metadata = transaction.Metadata();
        found.is_private = duckdb::Catalog::GetCatalog(context, found.metadata.database).IsDuckCatalog();
        if (found.metadata.kind == MetadataKind::SQLITE) {
            const auto mode = transaction.Select("SELECT journal_mode FROM pragma_journal_mode")->GetValue(0, 0);
            found.locking = mode.ToString() == "wal" ? LakeLocking::ONE_WRITER : LakeLocking::READERS_BLOCK_WRITER;
        }
    });
    return found;
}

} // namespace

bool IsPinnedLake(duckdb::AttachedDatabase &database) {
    return database.GetCatalog().GetCatalogType() == "ducklake" &&
           !(AttachOption(database, "snapshot_version").empty() && AttachOption(database, "snapshot_time").empty());
}

std::vector<LakeAttachment> ListLakeAttachments(duckdb::DatabaseInstance &database) {
    std::vector<LakeAttachment> lakes;
    for (const auto &attached : duckdb::DatabaseManager::Get(database).GetDatabases()) {
        auto &catalog = attached->GetCatalog();
        if (catalog.GetCatalogType() == "ducklake" && !IsPinnedLake(*attached)) {
            const auto data_path = attached->tags.find("data_path");
            lakes.push_back({attached->oid, attached->GetName(),
                             data_path == attached->tags.end() ? "" : data_path->second, catalog.IsEncrypted(),
                             attached->IsReadOnly()});
        }
    }
    return lakes;
}

IdentifiedLake IdentifyLake(BackgroundConnection &connection, const LakeAttachment &lake) {
    auto identity = FindMetadata(connection, lake);
    if (const auto id = ReadLakeId(connection, identity.metadata)) {
        identity.id = *id;
    } else {
        const auto path = StoredDataPath(connection, identity.metadata);
        identity.id = fmt::format("{:016x}", XXH3_64bits(path.data(), path.size()));
    }
    return identity;
}

} // namespace stoker
