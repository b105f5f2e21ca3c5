#include "executor/lookup/planner/join_rewrite.hpp"

#include "analyzer/lookup/lookup_options.hpp"
#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/join_conditions.hpp"
#include "executor/lookup/planner/logical_lookup_join.hpp"
#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/lookup/planner/processing_time.hpp"
#include "executor/source/table_scan.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/optimizer/cte_inlining.hpp>
#include <duckdb/optimizer/filter_pushdown.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_join.hpp>

namespace stoker {
namespace {

using duckdb::LogicalOperator;
using Plan = duckdb::unique_ptr<LogicalOperator>;
using Type = duckdb::LogicalOperatorType;

//! Children first.
void ForEachOperator(Plan &plan, const std::function<void(Plan &)> &visit) {
    for (auto &child : plan->children) {
        ForEachOperator(child, visit);
    }
    visit(plan);
}

Plan Filtered(Plan child, Expressions conditions) {
    if (conditions.empty()) {
        return child;
    }
    auto filter = duckdb::make_uniq<duckdb::LogicalFilter>();
    filter->expressions = std::move(conditions);
    filter->children.push_back(std::move(child));
    return filter;
}

//! The table on the right of an inner or left join, under the conditions that DuckDB has moved to it.
std::optional<LookupTable> JoinedTable(LogicalOperator &join) {
    if (join.type != Type::LOGICAL_COMPARISON_JOIN && join.type != Type::LOGICAL_ANY_JOIN) {
        return std::nullopt;
    }
    const auto kind = join.Cast<duckdb::LogicalJoin>().join_type;
    if (kind != duckdb::JoinType::INNER && kind != duckdb::JoinType::LEFT) {
        return std::nullopt;
    }
    auto &right = *join.children[1];
    return LookupTable::Match(right.type == Type::LOGICAL_FILTER ? *right.children[0] : right);
}

class Rewriter {
public:
    Rewriter(duckdb::Optimizer &optimizer, Plan &root, std::shared_ptr<LookupService> lookups, LookupSession &session)
        : optimizer(optimizer), context(optimizer.context), root(root), lookups(std::move(lookups)), session(session) {}

    void Run() {
        bool swapped = false;
        ForEachOperator(root, [&](Plan &plan) {
            if (const auto table = JoinedTable(*plan)) {
                swapped |= TrySwap(plan, *table);
            }
        });
        ForEachOperator(root, [&](Plan &plan) {
            if (const auto table = LookupTable::Match(*plan)) {
                LearnOrder(*table);
            }
        });
        if (!swapped || optimizer.OptimizerDisabled(duckdb::OptimizerType::FILTER_PUSHDOWN)) {
            return;
        }
        if (!optimizer.OptimizerDisabled(duckdb::OptimizerType::CTE_INLINING)) {
            root = duckdb::CTEInlining(optimizer).Optimize(std::move(root));
        }
        do {
            root = duckdb::FilterPushdown(optimizer, false).Rewrite(std::move(root));
        } while (PushFiltersThroughLookups());
    }

private:
    static std::shared_ptr<const TableShape> ShapeOf(const LookupTable &table, const LookupIndex &index) {
        return std::make_shared<const TableShape>(ColumnsOfScan(*table.scan.bind_data),
                                                  IndexColumns(*table.scan.GetTable(), index.definition));
    }

    //! An ordinary join asks the index where compaction has lost the order of rows, so the index must be current.
    void LearnOrder(const LookupTable &table) {
        auto &entry = *table.scan.GetTable();
        const auto index = RequireIndex(entry, *lookups);
        if (is_only_explained || index->definition.sequence_field || !asked.insert(index.get()).second) {
            return;
        }
        auto options = index->definition.options;
        options.async = false;
        try {
            if (ScannedSnapshot(context, table.scan)) {
                index->VersionFor(context, entry, ShapeOf(table, *index), options);
                return;
            }
            // This transaction's own files must stay out of the index.
            lookups->Services().connections.Open().WithContext([&](duckdb::ClientContext &other) {
                auto &committed = duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(other, entry.catalog.GetName(),
                                                                                       entry.schema.name, entry.name);
                index->VersionFor(other, committed,
                                  std::make_shared<const TableShape>(TableReader(other, committed).TableColumns(),
                                                                     IndexColumns(committed, index->definition)),
                                  options);
            });
        } catch (const std::exception &error) {
            if (IsInterrupt(error)) {
                throw;
            }
            LogFailure("could not learn the order of the rows of " + entry.name, error);
        }
    }

    bool TrySwap(Plan &plan, const LookupTable &table) {
        auto &entry = *table.scan.GetTable();
        const auto index = RequireIndex(entry, *lookups);
        const auto shape = ShapeOf(table, *index);
        auto options = ReadJoinOptions(table.hint, index->definition.options);
        // A materialized view records the snapshots that it read, and skips its next refresh by them.
        options.async &= !IsBackground(context);
        auto conditions = SplitConditions(*plan, table, shape->key);
        auto obstacle = std::move(conditions.obstacle);
        if (obstacle.empty() && !ScannedSnapshot(context, table.scan)) {
            obstacle = "the transaction has written the table";
        }
        const auto version = obstacle.empty() ? ChooseVersion(*index, entry, shape, options, obstacle) : nullptr;
        if (!obstacle.empty()) {
            table.Decline(obstacle);
            return false;
        }
        if (version && options.cache == LookupCacheMode::FULL &&
            index->definition.options.cache != LookupCacheMode::FULL &&
            !std::ranges::all_of(version->files, [](const auto &file) { return file->Rows() != nullptr; })) {
            lookups->LoadAll(*index);
        }
        auto terms = index->TermsFor(options);
        // A join that evicted what it had used itself would build the same files again for each vector.
        terms.evict_before = terms.began;

        auto join = duckdb::make_uniq<LogicalLookupJoin>();
        join->table_index = table.projection.table_index;
        join->table_types = shape->types;
        join->is_left = plan->Cast<duckdb::LogicalJoin>().join_type == duckdb::JoinType::LEFT;
        join->source = session.Pin({index, version, terms, entry}, lookups);
        join->description["Join Type"] = join->is_left ? "LEFT" : "INNER";
        join->description["Table"] = entry.name;
        join->description["Key"] = index->definition.KeySql();
        join->description["Cache"] = ToString(options.cache);
        join->description["Refresh"] = options.async ? "asynchronous" : "synchronous";
        Swap(plan, std::move(join), std::move(conditions));
        return true;
    }

    //! Gives the reason if the index cannot serve. It is derived state, so its failure must not fail a query.
    //! Null in that case, and for a plan that is only explained.
    LookupIndex::Version ChooseVersion(LookupIndex &index, duckdb::TableCatalogEntry &table,
                                       const std::shared_ptr<const TableShape> &shape, const LookupOptions &options,
                                       std::string &obstacle) {
        try {
            if (is_only_explained) {
                index.RequireRoom(index.TermsFor(options));
                return nullptr;
            }
            asked.insert(&index);
            auto version = index.VersionFor(context, table, shape, options);
            lookups->Demand(index, false);
            if (!MayRead(context, *version)) {
                obstacle = "the table's files may not be read";
                return nullptr;
            }
            // Two such joins in one statement must not see two snapshots.
            return options.async ? async_versions.try_emplace(&index, version).first->second : version;
        } catch (const std::exception &error) {
            if (IsInterrupt(error)) {
                throw;
            }
            obstacle = ErrorText(error);
            return nullptr;
        }
    }

    void Swap(Plan &plan, duckdb::unique_ptr<LogicalLookupJoin> join, JoinConditions conditions) {
        join->key_width = conditions.key.size();
        join->expressions = std::move(conditions.key);
        if (join->is_left) {
            std::ranges::move(std::exchange(conditions.others, {}), std::back_inserter(join->expressions));
        }
        // The join order optimizer looks through operators that it does not know, and would move conditions on the
        // table's columns to joins below this one. It stops at a projection.
        auto left = std::move(plan->children[0]);
        left->ResolveOperatorTypes();
        const auto barrier_index = optimizer.binder.GenerateTableIndex();
        duckdb::ColumnBindingReplacer replacer;
        Expressions columns;
        for (const auto &binding : left->GetColumnBindings()) {
            replacer.replacement_bindings.emplace_back(binding, duckdb::ColumnBinding(barrier_index, columns.size()));
            columns.push_back(
                duckdb::make_uniq<duckdb::BoundColumnRefExpression>(left->types[columns.size()], binding));
        }
        auto barrier = duckdb::make_uniq<duckdb::LogicalProjection>(barrier_index, std::move(columns));
        barrier->children.push_back(std::move(left));
        replacer.stop_operator = barrier.get();
        join->children.push_back(std::move(barrier));
        plan = Filtered(std::move(join), std::move(conditions.others));
        replacer.VisitOperator(*root);
    }

    //! DuckDB brings a WHERE down to our operator, and no further. False if nothing moved.
    bool PushFiltersThroughLookups() {
        bool moved = false;
        ForEachOperator(root, [&](Plan &plan) {
            auto *join = plan->type == Type::LOGICAL_FILTER ? LogicalLookupJoin::From(*plan->children[0]) : nullptr;
            if (!join) {
                return;
            }
            Expressions above;
            Expressions below;
            for (auto &condition : plan->expressions) {
                // One that can fail must not see the rows that an inner join drops.
                const bool stays = condition->IsVolatile() || (condition->CanThrow() && !join->is_left) ||
                                   !ColumnsRead(*condition, join->table_index).empty();
                (stays ? above : below).push_back(std::move(condition));
            }
            moved |= !below.empty();
            join->children[0] = Filtered(std::move(join->children[0]), std::move(below));
            plan = Filtered(std::move(plan->children[0]), std::move(above));
        });
        return moved;
    }

    duckdb::Optimizer &optimizer;
    duckdb::ClientContext &context;
    Plan &root;
    const std::shared_ptr<LookupService> lookups;
    LookupSession &session;
    const bool is_only_explained = IsOnlyExplained(*root);
    std::set<const LookupIndex *> asked;
    std::map<const LookupIndex *, LookupIndex::Version> async_versions;
};

} // namespace

void RewriteLookupPlan(duckdb::OptimizerExtensionInput &input, Plan &plan,
                       const std::function<std::shared_ptr<LookupService>()> &find_service) {
    const auto session = LookupSession::Of(input.context);
    if (!session || session->bound_indexes.empty()) {
        return;
    }
    bool has_tables = false;
    ForEachOperator(plan, [&](Plan &candidate) {
        if (const auto table = LookupTable::Match(*candidate)) {
            has_tables = true;
            table->Decline("the join's condition has a subquery, or reads an outer query");
            if (table->time_column) {
                RequireProcessingTime(*plan, *table->time_column);
            }
        }
    });
    if (has_tables) {
        Rewriter(input.optimizer, plan, find_service(), *session).Run();
    }
}

void SkipUnusedLookupColumns(duckdb::OptimizerExtensionInput &input, Plan &plan) {
    const auto session = LookupSession::Of(input.context);
    if (!session || session->sources.empty() || session->bound_indexes.empty()) {
        return;
    }
    ForEachOperator(plan, [&](Plan &candidate) {
        auto *join = LogicalLookupJoin::From(*candidate);
        if (!join) {
            return;
        }
        for (duckdb::idx_t column = 0; column < join->table_types.size(); column++) {
            join->unused_columns.insert(column);
        }
        ForEachOperator(plan, [&](Plan &reader) {
            duckdb::LogicalOperatorVisitor::EnumerateExpressions(*reader, [&](auto *expression) {
                for (const auto column : ColumnsRead(**expression, join->table_index)) {
                    join->unused_columns.erase(column);
                }
            });
        });
    });
}

} // namespace stoker
