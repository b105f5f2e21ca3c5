#include "executor/views/rewrite/query_rewriter.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "executor/views/incremental/lowering.hpp"
#include "executor/views/incremental/plan_import.hpp"
#include "executor/views/incremental/unmaintainable.hpp"
#include "executor/views/rewrite/view_chooser.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/list.hpp>

namespace stoker::rewrite {
namespace {

using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

constexpr size_t MAX_OPERATORS = 500;

//! What becomes of the order of an operator's rows. DuckDB keeps a table's order, and a view has another.
enum class Order {
    IGNORED,
    //! The user sees it.
    SHOWN,
    //! It decides which rows or values result, as under a LIMIT.
    DECISIVE,
};

size_t CountOperators(const LogicalOperator &op) {
    size_t count = 1;
    for (const auto &child : op.children) {
        count += CountOperators(*child);
    }
    return count;
}

Order OrderOfInput(const LogicalOperator &op, Order own) {
    const auto is_followed = [&] {
        return std::ranges::any_of(op.expressions, [](auto &call) { return FollowsRowOrder(*call); });
    };
    switch (op.type) {
    case Kind::LOGICAL_ORDER_BY:
        return Order::IGNORED;
    case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const bool has_groups = !op.Cast<duckdb::LogicalAggregate>().groups.empty();
        return is_followed() || (has_groups && own == Order::DECISIVE) ? Order::DECISIVE : Order::IGNORED;
    }
    case Kind::LOGICAL_WINDOW:
        return is_followed() ? Order::DECISIVE : own;
    case Kind::LOGICAL_DISTINCT: {
        const auto &distinct = op.Cast<duckdb::LogicalDistinct>();
        return distinct.distinct_type == duckdb::DistinctType::DISTINCT_ON && !distinct.order_by ? Order::DECISIVE
                                                                                                 : own;
    }
    case Kind::LOGICAL_LIMIT:
    case Kind::LOGICAL_SAMPLE:
    case Kind::LOGICAL_POSITIONAL_JOIN:
        return Order::DECISIVE;
    default:
        return own;
    }
}

class PlanWalk {
public:
    PlanWalk(duckdb::Binder &binder, Plan &root, ViewChooser &chooser, const Candidates &candidates,
             Rewritten &rewritten)
        : binder(binder), root(root), chooser(chooser), candidates(candidates), rewritten(rewritten),
          importer(binder.context, *root, Purpose::MATCH) {
        root->ResolveOperatorTypes();
    }

    //! From the top, so that a view replaces as much as it can.
    void Visit(Plan &op, Order order) {
        switch (op->type) {
        // These find a table's rows by the scan, or by positions that they have stored.
        case Kind::LOGICAL_UPDATE:
        case Kind::LOGICAL_DELETE:
        case Kind::LOGICAL_MERGE_INTO:
        case Kind::LOGICAL_CREATE_INDEX:
        case Kind::LOGICAL_VACUUM:
        case Kind::LOGICAL_EXTENSION_OPERATOR:
        // Its plan is kept.
        case Kind::LOGICAL_PREPARE:
            return;
        case Kind::LOGICAL_MATERIALIZED_CTE:
            // Importing it makes the definition known to its readers, whose use of its order is not known here.
            Import(*op);
            Visit(op->children[1], order);
            Visit(op->children[0],
                  std::max(Order::SHOWN, most_decisive_reader[op->Cast<duckdb::LogicalCTE>().table_index]));
            return;
        case Kind::LOGICAL_CTE_REF: {
            auto &known = most_decisive_reader[op->Cast<duckdb::LogicalCTERef>().cte_index];
            known = std::max(known, order);
            return;
        }
        case Kind::LOGICAL_PROJECTION:
        case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY:
        case Kind::LOGICAL_DISTINCT:
        case Kind::LOGICAL_LIMIT:
        case Kind::LOGICAL_UNION:
        case Kind::LOGICAL_EXCEPT:
        case Kind::LOGICAL_INTERSECT:
            if (Replace(op, order)) {
                return;
            }
            break;
        default:
            break;
        }
        for (auto &child : op->children) {
            Visit(child, OrderOfInput(*op, order));
        }
    }

private:
    Relation Import(LogicalOperator &op) {
        try {
            return importer.Import(op);
        } catch (const Unmaintainable &) {
            return nullptr;
        }
    }

    static bool MayReorder(const Relation &relation, const Block &block, Order order) {
        if (std::ranges::any_of(CallsIn(block.outputs), [](const Expr &call) { return FollowsRowOrder(*call); })) {
            return false;
        }
        if (order == Order::IGNORED || !block.order.empty() || (block.is_grouped && block.groups.empty())) {
            return true;
        }
        return order == Order::SHOWN && !KeepsOrderOfInput(relation);
    }

    //! Joins and groups give their rows in no order that a user can count on.
    static bool KeepsOrderOfInput(const Relation &relation) {
        if (relation->As<Aggregate>() || relation->As<InnerJoin>() || relation->As<Join>() ||
            relation->As<DistinctOn>()) {
            return false;
        }
        return relation->inputs.empty() || IsSorted(relation) ||
               (relation->As<Window>() ? relation->As<Window>()->partition.empty()
                                       : std::ranges::any_of(relation->inputs, KeepsOrderOfInput));
    }

    bool Replace(Plan &op, Order order) {
        const auto relation = Import(*op);
        std::optional<Answer> answer;
        try {
            const auto block = relation ? ToBlock(relation) : Block();
            answer = relation && MayReorder(relation, block, order) ? chooser.Choose(block, candidates) : std::nullopt;
        } catch (const Unusable &) {
            return false;
        }
        if (!answer) {
            return false;
        }
        const auto table_index = binder.GenerateTableIndex();
        auto replacement = Lower(binder, answer->rows, table_index);
        replacement->ResolveOperatorTypes();
        if (replacement->types != op->types) {
            return false;
        }
        duckdb::ColumnBindingReplacer replacer;
        for (const auto &binding : op->GetColumnBindings()) {
            replacer.replacement_bindings.emplace_back(
                binding, duckdb::ColumnBinding(table_index, replacer.replacement_bindings.size()));
        }
        rewritten.answers.push_back(answer->rows);
        rewritten.views.insert(rewritten.views.end(), answer->views.begin(), answer->views.end());
        op = std::move(replacement);
        replacer.VisitOperator(*root);
        return true;
    }

    duckdb::Binder &binder;
    Plan &root;
    ViewChooser &chooser;
    const Candidates &candidates;
    Rewritten &rewritten;
    PlanImporter importer;
    std::map<duckdb::idx_t, Order> most_decisive_reader;
};

void AddScannedTables(const LogicalOperator &op, ScannedTables &tables) {
    if (auto table = op.type == Kind::LOGICAL_GET ? op.Cast<duckdb::LogicalGet>().GetTable() : nullptr) {
        const auto &database = table->catalog.GetAttached();
        if (!database.IsSystem() && !database.IsTemporary() &&
            database.GetVisibility() != duckdb::AttachVisibility::HIDDEN) {
            tables.entries.insert(table.get());
        }
    } else if (op.type == Kind::LOGICAL_GET) {
        std::ranges::move(GlobsOf(op.Cast<duckdb::LogicalGet>()), std::back_inserter(tables.globs));
    }
    for (const auto &child : op.children) {
        AddScannedTables(*child, tables);
    }
}

} // namespace

ScannedTables TablesScannedBy(const LogicalOperator &plan) {
    ScannedTables tables;
    AddScannedTables(plan, tables);
    return tables;
}

QueryRewriter::QueryRewriter(const ViewServices &services, StateFinder find_state)
    : services(services), find_state(std::move(find_state)) {}

bool QueryRewriter::HasViewsOver(duckdb::ClientContext &context, const LogicalOperator &plan) {
    return index.HasAnyOver(context, TablesScannedBy(plan));
}

void QueryRewriter::Rewrite(duckdb::Binder &binder, Plan &plan, Rewritten &rewritten) {
    const auto candidates = index.Over(binder.context, TablesScannedBy(*plan));
    if (!candidates.empty() && CountOperators(*plan) <= MAX_OPERATORS) {
        ViewChooser chooser(binder.context, services, index, find_state, false);
        PlanWalk(binder, plan, chooser, candidates, rewritten).Visit(plan, Order::SHOWN);
    }
}

std::vector<Verdict> QueryRewriter::Explain(duckdb::Binder &binder, Plan plan, bool is_on) {
    auto views = index.Over(binder.context, TablesScannedBy(*plan));
    ViewChooser chooser(binder.context, services, index, find_state, true);
    Rewritten rewritten;
    std::string otherwise =
        "no part of the query reads all its tables, at its level of detail and in any order of rows";
    if (!is_on) {
        otherwise = "stoker_rewrite is off";
    } else if (CountOperators(*plan) > MAX_OPERATORS) {
        otherwise = "the query is too large to match";
    } else {
        PlanWalk(binder, plan, chooser, views, rewritten).Visit(plan, Order::SHOWN);
    }
    views.insert(views.end(), rewritten.views.begin(), rewritten.views.end());
    std::map<std::string, Verdict> verdicts;
    for (const auto &view : views) {
        const auto &definition = *view->definition;
        const auto name = services.databases.Locate(definition.table).value_or(definition.table).Display();
        const bool is_used = std::ranges::count(rewritten.views, view) > 0;
        const auto reason = chooser.ReasonFor(*view);
        if (is_used || !verdicts.contains(name)) {
            verdicts[name] = {name, is_used, reason.empty() ? otherwise : reason};
        }
    }
    const auto sorted = verdicts | std::views::values;
    return {sorted.begin(), sorted.end()};
}

void QueryRewriter::CountHit(int64_t view_id) {
    const Lock lock(mutex);
    hits[view_id]++;
}

void QueryRewriter::ForgetDropped(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    // A view that is renamed keeps its id under another key.
    std::map<int64_t, int> gained;
    Diff(before.views, after.views, [&](const std::string &, const auto *old_view, const auto *view) {
        if (old_view) {
            gained[(*old_view)->id]--;
        }
        if (view) {
            gained[(*view)->id]++;
        }
    });
    const Lock lock(mutex);
    for (const auto &[id, count] : gained) {
        if (count < 0) {
            hits.erase(id);
        }
    }
}

int64_t QueryRewriter::Hits(int64_t view_id) {
    const Lock lock(mutex);
    const auto found = hits.find(view_id);
    return found == hits.end() ? 0 : found->second;
}

} // namespace stoker::rewrite
