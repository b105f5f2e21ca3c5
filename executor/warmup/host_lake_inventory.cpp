#include "executor/warmup/host_lake_inventory.hpp"

#include "common/sql_error.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/cache/files/file_identity.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/warmup/lake_files.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>

#include <algorithm>

namespace stoker {
namespace {

//! Nothing if the cast fails, or if it rounds, as from 1.5 to an INTEGER or from a time of day to a DATE.
std::optional<duckdb::Value> CastExactly(duckdb::ClientContext &context, const duckdb::Value &text,
                                         const duckdb::LogicalType &type) {
    using duckdb::LogicalType;
    const auto cast = [&](const duckdb::Value &from, const LogicalType &to) {
        duckdb::Value result;
        std::string error;
        return from.TryCastAs(context, to, result, &error) ? std::optional(result) : std::nullopt;
    };
    auto value = cast(text, type);
    const auto finer = type.IsIntegral() || type.id() == duckdb::LogicalTypeId::DECIMAL
                           ? LogicalType(LogicalType::DOUBLE)
                       : type.id() == duckdb::LogicalTypeId::DATE ? LogicalType(LogicalType::TIMESTAMP)
                                                                  : type;
    const auto written = cast(text, finer);
    return value && written && written != cast(duckdb::Value(value->ToString()), finer) ? std::nullopt : value;
}

bool IsTransform(std::string_view key) {
    return key == "year" || key == "month" || key == "day" || key == "hour" || key == "bucket";
}

} // namespace

HostLakeInventory::HostLakeInventory(const WarmUpServices &services, std::stop_token stop)
    : services(services), stop(std::move(stop)) {}

void HostLakeInventory::Poll(const JobDefinition &job) {
    services.remote.Sync(job, stop);
    lakes.reset();
    for (const auto &[id, lake] : services.remote.States()) {
        if (const auto trouble = job.force ? "" : TroubleIn(job, *lake); !trouble.empty()) {
            throw SqlError("{}. To create the job anyway, add FORCE", trouble);
        }
    }
}

const std::vector<AttachedLake> &HostLakeInventory::Lakes() {
    if (!lakes) {
        services.feed.Sync(stop);
        states = SurveyLakes(services).states;
        lakes.emplace();
        for (const auto &[id, lake] : states) {
            lakes->push_back({id, lake->alias, lake->snapshot_id, lake->names, lake->is_polled});
        }
        std::ranges::sort(*lakes, {}, &AttachedLake::alias);
    }
    return *lakes;
}

TableSize HostLakeInventory::SizeOf(const AttachedLake &lake, TableId table,
                                    const std::vector<PartitionChoice> &partitions) {
    TableSize size;
    const LakeTable &files = FilesOf(lake, table);
    ForEachFile(files, [&](const LakeFile &file) {
        if (InAnyPartition(files, file, partitions)) {
            size.files++;
            size.bytes += file.size_bytes;
            if (NeedsCaching(services.connections.Database(), file.path)) {
                size.bytes_to_cache += BlockCache::DiskBytes(KeyOf(file));
            }
        }
    });
    return size;
}

PartitionValues HostLakeInventory::PartitionsOf(const AttachedLake &lake, TableId table) {
    PartitionValues values;
    for (const auto &[id, file] : FilesOf(lake, table).data_files) {
        for (const auto &value : file.partition) {
            values[PartitionKey(value)].insert(value.value);
        }
    }
    return values;
}

std::optional<std::string> HostLakeInventory::SpellPartition(const TableRef &table, const std::string &key,
                                                             const std::string &text, const SessionInfo &session) {
    auto connection = services.connections.Open(stop);
    connection.Adopt(session);
    std::vector<duckdb::LogicalType> types;
    std::optional<std::string> spelled;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const auto &entry =
            duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(context, table.database, table.schema, table.name);
        if (entry.ColumnExists(key)) {
            types.push_back(entry.GetColumn(key).Type());
        }
        if (IsTransform(key)) {
            types.emplace_back(duckdb::LogicalType::BIGINT);
        }
        for (const auto &type : types) {
            if (const auto value = spelled ? std::nullopt : CastExactly(context, duckdb::Value(text), type)) {
                spelled = value->ToString();
            }
        }
    });
    return types.empty() ? text : spelled;
}

std::optional<ScanMistake> HostLakeInventory::CheckScan(const std::string &query, const SessionInfo &session) {
    auto connection = services.connections.Open(stop);
    connection.Adopt(session);
    try {
        connection.WithContext([&](duckdb::ClientContext &context) {
            duckdb::Parser parser(context.GetParserOptions());
            parser.ParseQuery(query);
            duckdb::Binder::CreateBinder(context)->Bind(*parser.statements.at(0));
        });
        return std::nullopt;
    } catch (const std::exception &error) {
        const duckdb::ErrorData data(error);
        const auto position = data.ExtraInfo().find("position");
        if (position == data.ExtraInfo().end()) {
            throw;
        }
        return ScanMistake{data.RawMessage(), std::stoull(position->second)};
    }
}

const LakeTable &HostLakeInventory::FilesOf(const AttachedLake &lake, TableId table) const {
    return *(*states.Find(lake.id))->tables.Find(table);
}

} // namespace stoker
