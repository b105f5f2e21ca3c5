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

struct NodeRow : NodeStatus {
    bool is_local = false;
    std::string error;
};

std::vector<NodeRow> ReadNodes(const SystemScan &scan) {
    auto &cluster = scan.runtime.Services().cluster;
    auto nodes = cluster.Nodes(scan.stop);
    std::ranges::sort(nodes, {}, [](const NodeStatus &node) { return std::tie(node.node, node.compute_group); });
    const auto catalog = scan.runtime.Catalog();
    const auto keeper = RuntimeKeeper::Of(scan.runtime.Services().connections.Database());
    const auto error = scan.runtime.StoreError().value_or(keeper->HttpError());
    std::vector<NodeRow> rows;
    for (auto &node : nodes) {
        if (const auto *group = catalog->FindGroup(node.compute_group)) {
            node.compute_group = group->name;
        }
        const bool is_local = node.node == cluster.NodeId();
        rows.push_back({node, is_local, is_local ? error : ""});
    }
    return rows;
}

} // namespace

void RegisterNodeTables(duckdb::ExtensionLoader &loader) {
    using Type = duckdb::LogicalType;
    const SystemTable<NodeRow> nodes{
        .name = "compute_nodes",
        .read = ReadNodes,
        .columns = {{"node", Type::VARCHAR, &NodeRow::node},
                    {"compute_group", Type::VARCHAR, &NodeRow::compute_group},
                    {"alive", Type::BOOLEAN, &NodeRow::alive},
                    {"last_seen", Type::TIMESTAMP_TZ, &NodeRow::last_seen},
                    {"role", Type::VARCHAR, [](const NodeRow &row) { return row.is_worker ? "worker" : "client"; }},
                    {"is_local", Type::BOOLEAN, &NodeRow::is_local},
                    {"error", Type::VARCHAR, [](const NodeRow &row) { return TextOrNull(row.error); }}},
        .without_definitions = WithoutDefinitions::READ};
    RegisterSystemTable(loader, nodes);
}

} // namespace stoker
