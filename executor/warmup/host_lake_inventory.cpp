#include "executor/warmup/host_lake_inventory.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/host/connections.hpp"
#include "executor/warmup/lake_files.hpp"
#include "executor/warmup/remote_file.hpp"

#include <algorithm>

namespace stoker {

HostLakeInventory::HostLakeInventory(const ServiceContext &services, std::stop_token stop)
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

const LakeTable &HostLakeInventory::FilesOf(const AttachedLake &lake, TableId table) const {
    return *(*states.Find(lake.id))->tables.Find(table);
}

} // namespace stoker
