#include "executor/warmup/host_lake_inventory.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/cache/files/remote_file.hpp"
#include "executor/host/connections.hpp"
#include "executor/warmup/lake_files.hpp"

#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>

#include <algorithm>

namespace stoker {

HostLakeInventory::HostLakeInventory(const WarmUpServices &services, std::stop_token stop)
    : services(services), stop(std::move(stop)) {}

const std::vector<AttachedLake> &HostLakeInventory::Lakes() {
    if (!lakes) {
        states = services.feed.Sync(stop);
        lakes.emplace();
        for (const auto &[id, lake] : states) {
            lakes->push_back({id, lake->alias, lake->snapshot_id, lake->names});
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
