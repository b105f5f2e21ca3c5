#include "executor/views/incremental/column_pruning.hpp"

#include "common/overloaded.hpp"

#include <ranges>

namespace stoker::incremental {

namespace {

Operator WithOnly(Operator op, const Columns &needed) {
    const auto prune = [&](auto &outputs) {
        std::erase_if(outputs, [&](const auto &output) { return !Has(needed, output.column); });
    };
    std::visit(Overloaded{
                   [&](Scan &scan) { prune(scan.outputs); },
                   [&](Project &project) { prune(project.outputs); },
                   [&](Aggregate &aggregate) { prune(aggregate.outputs); },
                   [&](Window &window) { prune(window.outputs); },
                   [](auto &) {},
               },
               op);
    return op;
}

bool IsIdleWindow(const Operator &op) {
    const auto *window = std::get_if<Window>(&op);
    return window && window->outputs.empty();
}

Columns Among(Columns columns, const Columns &wanted) {
    std::erase_if(columns, [&](const Column &column) { return !Has(wanted, column); });
    return columns;
}

//! Whether the inputs' rows get written down, or must have equal columns.
bool NeedsNarrowInputs(const Relation &relation) {
    return relation->As<InnerJoin>() || relation->As<Join>() || relation->As<Union>() || relation->As<Stored>() ||
           relation->As<Aggregate>() || relation->As<Window>() || relation->As<DistinctOn>() || relation->As<Shared>();
}

} // namespace

Relation PruneColumns(const Relation &root) {
    const auto nodes = BottomUp(root);
    std::map<Relation, Columns> needed = {{root, root->columns}};
    std::map<Relation, Columns> needed_of_inputs;
    for (const auto &node : nodes | std::views::reverse) {
        auto &used = needed_of_inputs[node];
        if (!node->As<Project>() && !node->As<Aggregate>()) {
            used = needed[node];
        }
        for (const auto &expression : ExpressionsOf(WithOnly(node->op, needed[node]))) {
            used = Merged(std::move(used), ColumnsOf(expression));
        }
        for (const auto &input : node->inputs) {
            needed[input] = Merged(needed[input], Among(input->columns, used));
        }
    }
    std::map<Relation, Relation> pruned;
    for (const auto &node : nodes) {
        Relations inputs;
        for (const auto &input : node->inputs) {
            const auto &narrow = pruned.at(input);
            inputs.push_back(NeedsNarrowInputs(node) ? Keep(narrow, Among(narrow->columns, needed_of_inputs[node]))
                                                     : narrow);
        }
        auto op = WithOnly(node->op, needed[node]);
        pruned[node] = IsIdleWindow(op) ? inputs.front() : Make(std::move(op), std::move(inputs));
    }
    return pruned.at(root);
}

} // namespace stoker::incremental
