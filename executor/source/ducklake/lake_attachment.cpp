#include "executor/source/ducklake/lake_attachment.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/ducklake/lake_reader.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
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

struct Candidate {
    std::string name;
    std::string type;
};

//! The databases that may hold the lake's metadata, likeliest first. DuckLake attaches it just before the lake,
//! under a name that need not be the lake's: the alias may have changed, or a secret may have chosen the name.
std::vector<Candidate> Candidates(duckdb::DatabaseInstance &instance, const LakeAttachment &lake) {
    auto databases = duckdb::DatabaseManager::Get(instance).GetDatabases();
    const auto usual_name = "__ducklake_metadata_" + lake.alias;
    std::ranges::sort(databases, std::greater(), [&](const auto &database) {
        return std::pair(database->GetName() == usual_name, database->oid);
    });
    std::vector<Candidate> candidates;
    for (const auto &database : databases) {
        auto type = database->GetCatalog().GetCatalogType();
        if (lake.metadata_catalog.empty() ? database->oid < lake.oid && !database->IsSystem() && type != "ducklake"
                                          : EqualsIgnoringCase(database->GetName(), lake.metadata_catalog)) {
            candidates.push_back({database->GetName(), std::move(type)});
        }
    }
    return candidates;
}

//! The default schema comes first.
std::vector<std::string> SchemasWithLakes(BackgroundConnection &connection, const std::string &database) {
    std::vector<std::string> names;
    connection.WithContext([&](duckdb::ClientContext &context) {
        auto &catalog = duckdb::Catalog::GetCatalog(context, database);
        for (duckdb::SchemaCatalogEntry &schema : catalog.GetSchemas(context)) {
            if (schema.GetEntry(catalog.GetCatalogTransaction(context), duckdb::CatalogType::TABLE_ENTRY,
                                "ducklake_metadata")) {
                names.insert(schema.name == catalog.GetDefaultSchema() ? names.begin() : names.end(), schema.name);
            }
        }
    });
    return names;
}

std::string StoredDataPath(BackgroundConnection &connection, const LakeMetadata &metadata) {
    const MetadataTransaction transaction(connection, metadata);
    const auto rows = connection.Query(metadata.Query(
        fmt::format("SELECT m.value FROM {} m WHERE m.key = 'data_path'", metadata.Table("ducklake_metadata"))));
    return rows->RowCount() > 0 ? rows->GetValue(0, 0).ToString() : "";
}

IdentifiedLake FindMetadata(BackgroundConnection &connection, const LakeAttachment &lake) {
    std::optional<IdentifiedLake> likeliest;
    for (const auto &[database, type] : Candidates(*connection.Native().context->db, lake)) {
        const auto kind = type == "postgres" ? MetadataKind::POSTGRES
                          : type == "sqlite" ? MetadataKind::SQLITE
                                             : MetadataKind::DUCKDB;
        auto schemas = SchemasWithLakes(connection, database);
        std::erase_if(schemas, [&](const std::string &schema) {
            return !lake.metadata_schema.empty() && !EqualsIgnoringCase(schema, lake.metadata_schema);
        });
        for (const auto &schema : schemas) {
            IdentifiedLake found{{}, {kind, database, schema}, type == "duckdb"};
            if (StoredDataPath(connection, found.metadata) == lake.data_path) {
                return found;
            }
            likeliest = likeliest.value_or(found);
        }
        // With OVERRIDE_DATA_PATH no stored path is the lake's.
        if (likeliest && database == "__ducklake_metadata_" + lake.alias) {
            break;
        }
    }
    if (!likeliest) {
        throw SqlError("its metadata is not attached. Detach the lake and attach it again");
    }
    return *likeliest;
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
                             attached->IsReadOnly(), AttachOption(*attached, "metadata_catalog"),
                             AttachOption(*attached, "metadata_schema")});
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
