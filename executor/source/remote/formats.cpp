#include "executor/source/remote/formats.hpp"

#include "executor/host/compat/bound_plans.hpp"
#include "executor/host/compat/iceberg_scan.hpp"
#include "executor/source/delta/delta_source.hpp"
#include "executor/source/folder/folder_source.hpp"
#include "executor/source/iceberg/iceberg_probe.hpp"
#include "executor/source/iceberg/iceberg_source.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace stoker {
namespace {

template <class Kind>
std::unique_ptr<Source> Make(RemoteFeed &feed) {
    return std::make_unique<Kind>(feed);
}

constexpr RemoteFormat ICEBERG{Make<IcebergSource>, MakeIcebergProbe, true};
constexpr RemoteFormat DELTA{Make<DeltaSource>, MakeDeltaProbe};
constexpr RemoteFormat FOLDER{Make<FolderSource>, MakeFolderProbe};

} // namespace

const RemoteFormat *RemoteFormatOf(duckdb::DatabaseInstance &instance, const TableRef &table) {
    if (table.IsGlob()) {
        return &FOLDER;
    }
    const auto database =
        table.IsInLake() ? nullptr : duckdb::DatabaseManager::Get(instance).GetDatabase(table.database);
    const auto type = database && !database->IsSystem() ? database->GetCatalog().GetCatalogType() : "";
    return type == "delta" ? &DELTA : type == "iceberg" && IsKnownIcebergBuild(instance) ? &ICEBERG : nullptr;
}

void ObtainCredentials(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    for (const auto &table : tables) {
        const auto *format = RemoteFormatOf(*context.db, table);
        if (auto entry = format && format->is_catalog ? FindTableEntry(context, table) : nullptr) {
            BindTableScan(context, *entry, 0);
        }
    }
}

std::vector<const RemoteFormat *> RemoteFormats() {
    return {&ICEBERG, &DELTA, &FOLDER};
}

} // namespace stoker
