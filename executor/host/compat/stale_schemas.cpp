#include "executor/host/compat/stale_schemas.hpp"

#include "common/log.hpp"
#include "executor/host/compat/exported_methods.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/lake_commit.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {
namespace {

struct StaleSchemas {
    std::atomic<uint64_t> count{0};
};

bool MissesInlinedTable(std::string_view error) {
    // DuckLake probes for other tables all the time, and those errors go on to suggest this one.
    error = error.substr(0, error.find('\n'));
    const auto has = [&](std::string_view text) { return error.find(text) != std::string_view::npos; };
    return has("ducklake_inlined_data_") && (has("does not exist") || has("no such table"));
}

void ForgetSchema(duckdb::ClientContext &metadata_context, duckdb::AttachedDatabase &lake) {
    auto &catalog = lake.GetCatalog();
    const auto invalidate = FindExportedMethod<void (*)(duckdb::Catalog *, duckdb::idx_t)>(
        typeid(catalog), "_ZN6duckdb15DuckLakeCatalog21InvalidateSchemaCacheEm");
    if (invalidate) {
        // The failure has spoiled its own transaction.
        OpenBeside(metadata_context).WithContext([&](duckdb::ClientContext &context) {
            invalidate(&catalog, LakeTransaction(context, lake).Snapshot().schema_version);
        });
        InstanceState<StaleSchemas>(*metadata_context.db)->count++;
    }
}

struct FailureWatcher final : duckdb::ClientContextState {
    void QueryEnd(duckdb::ClientContext &context, duckdb::optional_ptr<duckdb::ErrorData> error) override {
        if (error && error->HasError()) {
            ForgetSchemaIfStale(context, error->RawMessage());
        }
    }
    using ClientContextState::QueryEnd;
};

} // namespace

void WatchForStaleSchemas(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<FailureWatcher>("stoker_stale_schemas");
}

uint64_t CountStaleSchemas(duckdb::DatabaseInstance &database) {
    return InstanceState<StaleSchemas>(database)->count;
}

void ForgetSchemaIfStale(duckdb::ClientContext &metadata_context, std::string_view error) {
    try {
        const auto name = MissesInlinedTable(error) ? MetadataDatabaseOf(metadata_context) : "";
        const auto metadata = name.empty() ? nullptr : duckdb::DatabaseManager::Get(metadata_context).GetDatabase(name);
        for (const auto &database : metadata ? WithItsCatalog(metadata) : AttachedDatabases()) {
            if (IsLake(*database)) {
                ForgetSchema(metadata_context, *database);
            }
        }
    } catch (const std::exception &failure) {
        LogFailure("could not have a lake load its schema again", failure);
    }
}

} // namespace stoker
