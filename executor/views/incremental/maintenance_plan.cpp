#include "executor/views/incremental/maintenance_plan.hpp"

#include "executor/views/incremental/accumulators.hpp"
#include "executor/views/incremental/column_pruning.hpp"
#include "executor/views/incremental/plan_import.hpp"
#include "executor/views/incremental/plan_text.hpp"
#include "executor/views/incremental/stored_types.hpp"
#include "executor/views/incremental/subqueries.hpp"
#include "executor/views/incremental/unmaintainable.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <fmt/format.h>

namespace stoker::incremental {

namespace {

bool IsAdditive(const Relation &relation) {
    const auto *aggregate = relation->As<Aggregate>();
    return aggregate && IsAdditive(*aggregate);
}

bool NeedsStorage(const Relation &relation) {
    const auto *join = relation->As<Join>();
    return relation->As<Aggregate>() || relation->As<Window>() || relation->As<DistinctOn>() || relation->As<Limit>() ||
           (join && join->is_asof);
}

bool IsSteadyFilter(const Relation &relation) {
    const auto *filter = relation->As<Filter>();
    return filter && !ReadsClock(filter->predicate);
}

bool IsProjectOrFilter(const Relation &relation) {
    return relation->As<Project>() || IsSteadyFilter(relation);
}

Relation Below(Relation relation, bool (*is_passed)(const Relation &)) {
    while (is_passed(relation)) {
        relation = relation->Input();
    }
    return relation;
}

//! The column under which a chain of projections and filters passes on that one of `bottom`, if it does.
std::optional<Column> PassedOn(const Relation &top, const Relation &bottom, const Column &column) {
    if (top == bottom) {
        return column;
    }
    const auto *project = top->As<Project>();
    auto below = PassedOn(top->Input(), bottom, column);
    if (!project || !below) {
        return below;
    }
    const auto found = std::ranges::find(project->outputs, below, [](auto &output) { return AsColumn(output.value); });
    return found == project->outputs.end() ? std::nullopt : std::optional(found->column);
}

//! Puts a Stored node above each operator that needs one.
class StoragePlacer {
public:
    Relation PlaceRoot(const Relation &root, bool view_is_storage) {
        if (IsSorted(root)) {
            return StillSorted(root, PlaceBelowSort(root));
        }
        const auto bottom = Below(root, IsProjectOrFilter);
        if (!view_is_storage || !NeedsStorage(bottom) || IsAdditive(bottom)) {
            return Place(root);
        }
        Stored view;
        for (const auto &key : KeysOf(bottom)) {
            const auto column = PassedOn(root, bottom, key);
            if (!column) {
                return Place(root);
            }
            view.keys.push_back(*column);
        }
        return Make(std::move(view), {PlaceBelow(root, bottom)});
    }

private:
    static Relation StillSorted(const Relation &before, Relation after) {
        if (IsSorted(before) && !IsSorted(after)) {
            throw Unmaintainable(
                "it relies on the order of a subquery that has a LIMIT or a window above its ORDER BY");
        }
        return after;
    }

    Relation Place(const Relation &relation) {
        if (const auto found = placed.find(relation); found != placed.end()) {
            return found->second;
        }
        // Rows that QUALIFY or HAVING drop need not be kept, unless later rows are computed from them.
        const auto bottom = Below(relation, IsSteadyFilter);
        if (!NeedsStorage(bottom) || (bottom != relation && (IsAdditive(bottom) || bottom->As<Limit>()))) {
            return placed[relation] = MapInputs(relation, [&](const Relation &input) { return Place(input); });
        }
        auto stored = Make(Stored{KeysOf(bottom)}, {PlaceBelow(relation, bottom)});
        const auto *sort = bottom->As<Limit>() ? bottom->Input()->As<Sort>() : nullptr;
        return placed[relation] = sort ? Make(*sort, {stored}) : stored;
    }

    //! Leaves the chain from `top` down to `bottom` as it is.
    Relation PlaceBelow(const Relation &top, const Relation &bottom) {
        return MapInputs(top, [&](const Relation &input) {
            if (top != bottom) {
                return PlaceBelow(input, bottom);
            }
            return IsAdditive(bottom) ? Place(input) : StillSorted(input, Place(input));
        });
    }

    //! A sorted view is written whole, so what lies above its ORDER BY is simply run again. But the first rows of a
    //! large input are worth keeping.
    Relation PlaceBelowSort(const Relation &relation) {
        const bool is_cut = relation->As<Limit>() && relation->Input()->As<Sort>();
        if (relation->As<Sort>() || relation->As<Shared>() ||
            (is_cut && !Below(relation->Input()->Input(), IsProjectOrFilter)->As<Aggregate>())) {
            return Place(relation);
        }
        return Reapply(relation, {PlaceBelowSort(relation->Input())});
    }

    std::map<Relation, Relation> placed;
};

bool ReadsTablesDirectly(const Relation &relation) {
    return relation->As<Scan>() ||
           (!relation->As<Stored>() && std::ranges::any_of(relation->inputs, ReadsTablesDirectly));
}

//! Empty unless the root is sorted, by nothing but its own columns.
std::vector<SortKey> OrderOfColumns(const Relation &root) {
    const auto bottom = Below(root, IsProjectOrFilter);
    auto keys = bottom->As<Sort>() ? bottom->As<Sort>()->keys : std::vector<SortKey>();
    for (auto &key : keys) {
        Replacements outputs;
        for (const auto &column : ColumnsOf(key.value)) {
            const auto output = PassedOn(root, bottom, column);
            if (!output) {
                return {};
            }
            outputs[column.id] = Ref(*output);
        }
        key.value = Substitute(key.value, outputs);
    }
    return keys;
}

void NoteScan(const Scan &scan, MaintenancePlan &plan) {
    for (const auto &output : scan.outputs) {
        if (duckdb::IsVirtualColumn(output.position)) {
            throw Unmaintainable(fmt::format("it reads {}, which can change while the rows do not",
                                             scan.table->GetVirtualColumns().at(output.position).name));
        }
    }
    if (std::ranges::find(plan.tables, scan.table) == plan.tables.end()) {
        plan.tables.push_back(scan.table);
    }
}

} // namespace

Relation StoredOperator(const Relation &stored) {
    return Below(stored->Input(), IsProjectOrFilter);
}

Columns KeysOf(const Relation &stored_operator) {
    if (const auto *aggregate = stored_operator->As<Aggregate>()) {
        return aggregate->groups;
    }
    if (const auto *window = stored_operator->As<Window>()) {
        return window->partition;
    }
    if (const auto *distinct = stored_operator->As<DistinctOn>()) {
        return distinct->targets;
    }
    Columns keys;
    if (const auto *join = stored_operator->As<Join>(); join && !duckdb::IsRightOuterJoin(join->type)) {
        for (const auto &condition : join->conditions) {
            keys = Merged(std::move(keys), ColumnsOf(condition.left));
        }
    }
    return keys;
}

bool IsAccumulated(const Relation &stored) {
    return IsAdditive(stored->Input());
}

bool IsTopN(const Relation &relation) {
    const auto *limit = relation->As<Limit>();
    return limit && limit->count && limit->offset == 0 && relation->Input()->As<Sort>();
}

MaintenancePlan PlanMaintenance(duckdb::ClientContext &context, const std::string &select, bool view_is_storage) {
    auto query = ImportQuery(context, select, Purpose::MAINTAIN);
    const auto root = StoragePlacer().PlaceRoot(PruneColumns(Decorrelate(query.root)), view_is_storage);
    MaintenancePlan plan{.root = PruneColumns(root), .clock_terms = std::move(query.clock_terms)};
    for (const auto &node : BottomUp(plan.root)) {
        if (const auto *scan = node->As<Scan>()) {
            NoteScan(*scan, plan);
        } else if (node->As<Stored>() && node != plan.root) {
            for (const auto &column : node->columns) {
                StoredType(column.type);
            }
            plan.hidden.push_back(node);
        }
    }
    if ((IsSorted(plan.root) || !view_is_storage) && ReadsTablesDirectly(plan.root)) {
        plan.order = view_is_storage ? OrderOfColumns(plan.root) : std::vector<SortKey>();
        if (plan.order.empty() && plan.hidden.empty()) {
            throw Unmaintainable(view_is_storage ? "its order cannot be told from its columns"
                                                 : "its TO table does not have just the query's columns");
        }
    }
    plan.fingerprint = Fingerprint(plan.root);
    return plan;
}

} // namespace stoker::incremental
