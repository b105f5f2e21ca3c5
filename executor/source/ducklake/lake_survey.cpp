#include "executor/source/ducklake/lake_survey.hpp"

#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/ducklake/lake_reader.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <xxhash.h>

namespace stoker {

namespace {

//! The first value, or nothing for NULL or no row.
std::string SelectText(BackgroundConnection &connection, const LakeMetadata &metadata, std::string_view select) {
    const auto rows = connection.Query(metadata.Query(select));
    return rows->RowCount() == 0 || rows->GetValue(0, 0).IsNull() ? "" : rows->GetValue(0, 0).ToString();
}

std::string Format1Id(BackgroundConnection &connection, const LakeMetadata &metadata) {
    auto id =
        SelectText(connection, metadata,
                   fmt::format("SELECT schema_uuid FROM {} WHERE schema_id = 0", metadata.Table("ducklake_schema")));
    if (id.empty()) {
        const auto data_path = SelectText(
            connection, metadata,
            fmt::format("SELECT m.value FROM {} m WHERE m.key = 'data_path'", metadata.Table("ducklake_metadata")));
        id = fmt::format("{:016x}", XXH3_64bits(data_path.data(), data_path.size()));
    }
    return id;
}

void PlaceInFile(const std::string &file, const StoreSurroundings &store, LakePlace &place) {
    std::error_code error;
    const auto path = std::filesystem::canonical(file, error);
    place.path = error ? file : path.string();
    place.host = store.host;
    place.from_store = store.folder.empty() ? "" : path.lexically_relative(store.folder).string();
}

//! A role may be denied it, and PostgreSQL checks that before it runs any of a statement.
std::string PostgresSystem(BackgroundConnection &connection, const LakeMetadata &server) {
    const auto *may_ask = "SELECT has_function_privilege('pg_catalog.pg_control_system()', 'execute') AS allowed";
    return SelectText(connection, server, may_ask) == "true"
               ? SelectText(connection, server, "SELECT system_identifier FROM pg_catalog.pg_control_system()")
               : "";
}

void PlaceInPostgres(BackgroundConnection &connection, const LakeMetadata &metadata, const StoreSurroundings &store,
                     LakePlace &place) {
    place.database = SelectText(connection, metadata, "SELECT current_database()::text AS name");
    place.system = PostgresSystem(connection, metadata);
    place.address = SelectText(
        connection, metadata,
        fmt::format("SELECT CASE WHEN a IS NULL OR a << '127/8' OR a = '::1' THEN {} ELSE host(a) END || ':' || "
                    "current_setting('port') AS address FROM inet_server_addr() a",
                    QuoteString(store.host)));
}

bool IsStoresServer(BackgroundConnection &connection, const StoreSurroundings &store, const LakePlace &place) {
    try {
        return !store.shared_database.empty() && !place.system.empty() &&
               PostgresSystem(connection, {MetadataKind::POSTGRES, store.shared_database, ""}) == place.system;
    } catch (const std::exception &error) {
        LogFailure("could not tell whether a lake is on the store's server", error);
        return false;
    }
}

bool HasLeftPostgres(BackgroundConnection &connection, const LakeMetadata &metadata, const LakePlace &old,
                     const LakePlace &here) {
    if (old.address.empty() || old.system != here.system || (old.system.empty() && old.address != here.address)) {
        return false;
    }
    const auto search = old.database == here.database
                            ? LakeMetadata{metadata.kind, metadata.database, old.schema}.SearchFor("ducklake_snapshot")
                            : fmt::format("SELECT 1 AS found FROM pg_catalog.pg_database WHERE datname = {}",
                                          QuoteString(old.database));
    return SelectText(connection, metadata, search).empty();
}

} // namespace

SurveyedLake SurveyLake(BackgroundConnection &connection, const LakeAttachment &lake,
                        const Definitions<LakeDefinition> &recorded, const StoreSurroundings &store) {
    SurveyedLake survey;
    auto &[seen, metadata, is_private] = survey;
    std::string location;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const auto databases = duckdb::DatabaseManager::Get(context).GetDatabases();
        const auto attached = std::ranges::find(databases, lake.oid, [](const auto &entry) { return entry->oid; });
        if (attached == databases.end()) {
            throw SqlError("the lake has been detached");
        }
        survey.metadata = LakeTransaction(context, **attached).Metadata();
        auto &catalog = duckdb::Catalog::GetCatalog(context, survey.metadata.database);
        survey.is_private = catalog.IsDuckCatalog();
        location = catalog.InMemory() ? "" : catalog.GetDBPath();
    });

    MetadataTransaction transaction(connection, metadata);
    seen.lineage = ReadLineage(connection, metadata);
    seen.format_1_id = Format1Id(connection, metadata);
    auto &place = seen.place;
    place.schema = FoldCase(metadata.schema);
    if (metadata.kind == MetadataKind::POSTGRES) {
        place.schema = metadata.schema;
        PlaceInPostgres(connection, metadata, store, place);
        for (const auto &[id, record] : recorded) {
            if (std::ranges::find_first_of(record->lineage, seen.lineage) != record->lineage.end() &&
                HasLeftPostgres(connection, metadata, record->place, place)) {
                seen.vacated[id] = record->place;
            }
        }
        transaction.Commit();
        place.from_store = IsStoresServer(connection, store, place) ? "." : "";
    } else if (metadata.kind == MetadataKind::SQLITE) {
        PlaceInFile(SelectText(connection, metadata, "SELECT file FROM pragma_database_list WHERE name = 'main'"),
                    store, place);
    } else if (metadata.kind == MetadataKind::QUACK) {
        // The server's own process, and clients that reach it by other names, know the same file.
        place.address = place.host = HideCredentials(location);
        place.path = SelectText(connection, metadata,
                                "SELECT path FROM duckdb_databases() WHERE database_name = current_database()");
    } else if (!is_private || location.empty() || duckdb::FileSystem::IsRemoteFile(location)) {
        place.address = location.empty() ? metadata.database : HideCredentials(location.substr(0, location.find('?')));
    } else {
        PlaceInFile(location, store, place);
    }
    return survey;
}

} // namespace stoker
