#include "executor/host/compat/iceberg_scan.hpp"

#include "common/log.hpp"
#include "executor/host/compat/lake_open.hpp"
#include "executor/host/compat/table_function_call.hpp"

#include <duckdb.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension_manager.hpp>
#include <duckdb/main/secret/secret_manager.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {
namespace {

constexpr std::string_view KNOWN_BUILD = "45163a28";

//! The first members of IcebergSnapshot.
struct SnapshotLayout {
    int64_t id;
    bool has_parent;
    int64_t parent_id;
    int64_t sequence_number;
    bool has_first_row_id;
    int64_t first_row_id;
    bool has_added_rows;
    int64_t added_rows;
    uint8_t operation;
    int64_t time;
    std::string manifest_list;
};

//! The first members of IcebergScanInfo.
struct ScanInfoLayout {
    const void *virtual_table;
    std::string metadata_path;
    const void *owned_metadata;
    const void *metadata;
    const void *transaction_data;
    const SnapshotLayout *snapshot;
};

void DropSecretsOf(duckdb::DatabaseInstance &database, duckdb::transaction_t transaction) {
    const duckdb::Connection connection(database);
    auto &context = *connection.context;
    context.RunFunctionInTransaction([&] {
        auto &secrets = duckdb::SecretManager::Get(context);
        for (const auto &entry : secrets.AllSecrets(duckdb::CatalogTransaction::GetSystemCatalogTransaction(context))) {
            const auto &name = entry.secret->GetName();
            if (name.starts_with("__internal_ic_") &&
                (name + "_").find("__" + std::to_string(transaction) + "_") != std::string::npos) {
                secrets.DropSecretByName(context, name, duckdb::OnEntryNotFound::RETURN_NULL,
                                         duckdb::SecretPersistType::TEMPORARY, entry.storage_mode);
            }
        }
    });
}

struct SecretDropper final : duckdb::ClientContextState {
    void TransactionCommit(duckdb::MetaTransaction &transaction, duckdb::ClientContext &context) override {
        const auto is_iceberg = [](duckdb::AttachedDatabase &database) {
            return !database.IsSystem() && database.GetCatalog().GetCatalogType() == "iceberg";
        };
        try {
            if (std::ranges::any_of(transaction.OpenedTransactions(), is_iceberg)) {
                DropSecretsOf(*context.db, transaction.global_transaction_id);
            }
        } catch (const std::exception &error) {
            LogFailure("could not drop the credentials that an Iceberg catalog had vended", error);
        }
    }
};

} // namespace

bool IsKnownIcebergBuild(duckdb::DatabaseInstance &database) {
    const auto loaded = duckdb::ExtensionManager::Get(database).GetExtensionInfo("iceberg");
    return loaded && loaded->is_loaded && loaded->install_info && loaded->install_info->version == KNOWN_BUILD;
}

std::optional<ScannedSnapshotOfIceberg> SnapshotOfIcebergScan(duckdb::DatabaseInstance &database,
                                                              const duckdb::TableFunction &scan) {
    const auto *info = scan.function_info.get();
    if (scan.name != "iceberg_scan" || !info || !IsKnownIcebergBuild(database)) {
        return std::nullopt;
    }
    const auto *snapshot = reinterpret_cast<const ScanInfoLayout *>(info)->snapshot;
    return snapshot ? ScannedSnapshotOfIceberg{snapshot->id, snapshot->manifest_list} : ScannedSnapshotOfIceberg();
}

duckdb::vector<duckdb::OpenFileInfo> ManifestsBeside(duckdb::ClientContext &context, const std::string &list,
                                                     const duckdb::OpenFileInfo &manifest) {
    duckdb::vector<duckdb::OpenFileInfo> later;
    bool is_past = false;
    // Its first two columns are a manifest's path and length.
    for (const auto &row : CallTableFunction(context, "read_avro", {list})) {
        if (is_past) {
            later.push_back(WithVersion(manifest, {{row.at(1).GetValue<uint64_t>()}}));
            later.back().path = row.at(0).ToString();
        }
        is_past = is_past || row.at(0).ToString() == manifest.path;
    }
    return later;
}

void DropVendedSecretsAfterCommits(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<SecretDropper>("stoker_vended_secrets");
}

} // namespace stoker
