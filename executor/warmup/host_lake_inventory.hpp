#pragma once

#include "analyzer/warmup/lake_inventory.hpp"
#include "executor/source/lake_state.hpp"
#include "executor/warmup/warm_up_services.hpp"

#include <stop_token>

namespace stoker {

//! Make one for each statement. It reads no lake until it is asked.
class HostLakeInventory final : public LakeInventory {
public:
    explicit HostLakeInventory(const WarmUpServices &services, std::stop_token stop = {});

    void Poll(const JobDefinition &job) override;
    const std::vector<AttachedLake> &Lakes() override;
    TableSize SizeOf(const AttachedLake &lake, TableId table, const std::vector<PartitionChoice> &partitions) override;
    PartitionValues PartitionsOf(const AttachedLake &lake, TableId table) override;
    std::optional<std::string> SpellPartition(const TableRef &table, const std::string &key, const std::string &text,
                                              const SessionInfo &session) override;
    std::optional<ScanMistake> CheckScan(const std::string &query, const SessionInfo &session) override;

private:
    [[nodiscard]] const LakeTable &FilesOf(const AttachedLake &lake, TableId table) const;

    const WarmUpServices services;
    const std::stop_token stop;
    LakeStates states;
    std::optional<std::vector<AttachedLake>> lakes;
};

} // namespace stoker
