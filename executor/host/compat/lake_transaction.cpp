#include "executor/host/compat/lake_transaction.hpp"

#include "common/sql_error.hpp"
#include "executor/host/compat/exported_methods.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/stale_schemas.hpp"
#include "executor/host/compat/table_function_call.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/transaction/transaction.hpp>

namespace stoker {

namespace {

//! Methods of DuckLakeTransaction, as functions of the object.
struct Methods {
    duckdb::Connection &(*get_connection)(duckdb::Transaction *);
    LakeSnapshot (*get_snapshot)(duckdb::Transaction *);
    bool (*changes_made)(duckdb::Transaction *);
};

template <class Function>
void FindMethod(const std::type_info &type, const char *symbol, Function &method) {
    method = FindExportedMethod<Function>(type, symbol);
    if (!method) {
        throw SqlError("this build of DuckLake does not export {}. Use the one that DuckDB publishes", symbol);
    }
}

const Methods &MethodsOf(const duckdb::Transaction &transaction) {
    static std::mutex mutex;
    static std::map<const std::type_info *, Methods> by_type;
    const std::scoped_lock lock(mutex);
    const auto *type = &typeid(transaction);
    if (const auto known = by_type.find(type); known != by_type.end()) {
        return known->second;
    }
    Methods methods{};
    FindMethod(*type, "_ZN6duckdb19DuckLakeTransaction13GetConnectionEv", methods.get_connection);
    FindMethod(*type, "_ZN6duckdb19DuckLakeTransaction11GetSnapshotEv", methods.get_snapshot);
    FindMethod(*type, "_ZNK6duckdb19DuckLakeTransaction11ChangesMadeEv", methods.changes_made);
    return by_type[type] = methods;
}

duckdb::Transaction &TransactionOn(duckdb::ClientContext &context, duckdb::AttachedDatabase &lake) {
    if (!IsLake(lake)) {
        throw SqlError("the database \"{}\" is not a lake", lake.GetName());
    }
    return duckdb::Transaction::Get(context, lake);
}

} // namespace

LakeTransaction::LakeTransaction(duckdb::ClientContext &context, duckdb::AttachedDatabase &lake)
    : transaction(&TransactionOn(context, lake)), connection(&MetadataConnectionOf(*transaction)),
      metadata(MetadataOf(*connection->context)) {}

LakeTransaction::LakeTransaction(duckdb::ClientContext &context, const std::string &alias)
    : LakeTransaction(context, duckdb::Catalog::GetCatalog(context, alias).GetAttached()) {}

LakeSnapshot LakeTransaction::Snapshot() const {
    return MethodsOf(*transaction).get_snapshot(transaction);
}

bool LakeTransaction::HasChanges() const {
    return MethodsOf(*transaction).changes_made(transaction);
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> LakeTransaction::Select(std::string_view select) const {
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> result;
    if (metadata.kind == MetadataKind::POSTGRES) {
        // As a statement it would cost more here than in the server, and wait for one of DuckDB's threads.
        auto &context = *connection->context;
        try {
            context.RunFunctionInTransaction([&] {
                result = RunTableFunction(context, metadata.QueryFunction(), {metadata.database, std::string(select)});
            });
        } catch (const std::exception &error) {
            ForgetSchemaIfStale(context, error.what());
            throw;
        }
        return result;
    }
    result = connection->Query(metadata.Query(select));
    if (result->HasError()) {
        result->ThrowError();
    }
    return result;
}

std::optional<TimePoint> LakeTransaction::CommitTime(int64_t snapshot) const {
    const auto rows = Select(fmt::format("SELECT snapshot_time FROM {} WHERE snapshot_id = {}",
                                         metadata.Table("ducklake_snapshot"), snapshot));
    return rows->RowCount() == 0 ? std::nullopt : std::optional(TimeIn(rows->GetValue(0, 0)));
}

bool LakeTransaction::HasTable(const std::string &name) const {
    if (metadata.kind == MetadataKind::DUCKDB) {
        return connection->TableInfo(metadata.database, metadata.schema, name) != nullptr;
    }
    return Select(metadata.SearchFor(name))->RowCount() > 0;
}

TimePoint TimeIn(const duckdb::Value &value) {
    const auto time = value.DefaultCastAs(duckdb::LogicalType::TIMESTAMP_TZ);
    return TimePoint(Duration(time.IsNull() ? 0 : time.GetValueUnsafe<int64_t>()));
}

int64_t NumberIn(const duckdb::Value &value) {
    return value.IsNull() ? 0 : value.GetValue<int64_t>();
}

duckdb::Connection &MetadataConnectionOf(duckdb::Transaction &transaction) {
    return MethodsOf(transaction).get_connection(&transaction);
}

LakeMetadata MetadataOf(duckdb::ClientContext &metadata_context) {
    const auto &place = duckdb::ClientData::Get(metadata_context).catalog_search_path->GetSetPaths().at(0);
    const auto database = duckdb::DatabaseManager::Get(metadata_context).GetDatabase(place.catalog);
    if (!database) {
        throw SqlError("the lake's metadata is not attached. Detach the lake and attach it again");
    }
    const auto type = database->GetCatalog().GetCatalogType();
    const auto kind = type == "postgres" ? MetadataKind::POSTGRES
                      : type == "sqlite" ? MetadataKind::SQLITE
                      : type == "quack"  ? MetadataKind::QUACK
                                         : MetadataKind::DUCKDB;
    // In the transaction that attaches the lake, the path says `main` for whatever the default schema is.
    auto &catalog = database->GetCatalog();
    const bool means_default = kind == MetadataKind::POSTGRES && place.schema == DEFAULT_SCHEMA &&
                               !catalog.GetSchema(metadata_context, place.schema, duckdb::OnEntryNotFound::RETURN_NULL);
    return {kind, place.catalog, means_default ? catalog.GetDefaultSchema() : place.schema};
}

} // namespace stoker
