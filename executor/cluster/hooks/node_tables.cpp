#include "executor/cluster/hooks/node_tables.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/plugin/runtime_keeper.hpp"
#include "executor/plugin/system_table.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

namespace {

SystemRows ReadNodes(const SystemScan &scan) {
    auto &cluster = scan.runtime.Services().cluster;
    auto nodes = cluster.Nodes(scan.stop);
    std::ranges::sort(nodes, {}, [](const NodeStatus &node) { return std::tie(node.node, node.compute_group); });
    const auto catalog = scan.runtime.Catalog();
    const auto keeper = RuntimeKeeper::Of(scan.runtime.Services().connections.Database());
    const auto error = scan.runtime.StoreError().value_or(keeper->HttpError());
    SystemRows rows;
    for (const auto &node : nodes) {
        const auto *group = catalog->FindGroup(node.compute_group);
        const bool is_local = node.node == cluster.NodeId();
        rows.push_back({node.node, group ? group->name : node.compute_group, duckdb::Value::BOOLEAN(node.alive),
                        TimeOrNull(node.last_seen), node.is_worker ? "worker" : "client",
                        duckdb::Value::BOOLEAN(is_local), TextOrNull(is_local ? error : "")});
    }
    return rows;
}

} // namespace

void RegisterNodeTables(duckdb::ExtensionLoader &loader) {
    using Type = duckdb::LogicalType;
    RegisterSystemTable(loader, "compute_nodes",
                        {{"node", Type::VARCHAR},
                         {"compute_group", Type::VARCHAR},
                         {"alive", Type::BOOLEAN},
                         {"last_seen", Type::TIMESTAMP_TZ},
                         {"role", Type::VARCHAR},
                         {"is_local", Type::BOOLEAN},
                         {"error", Type::VARCHAR}},
                        ReadNodes, WithoutDefinitions::READ);
}

} // namespace stoker
