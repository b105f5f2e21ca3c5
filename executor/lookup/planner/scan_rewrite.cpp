#include "executor/lookup/planner/scan_rewrite.hpp"

#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/indexed_scan.hpp"
#include "executor/lookup/planner/key_collector.hpp"
#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/lookup/planner/physical_lookup_join.hpp"
#include "executor/source/table_scan.hpp"

#include <duckdb/main/settings.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>

namespace stoker {
namespace {

using duckdb::ExpressionType;
using duckdb::JoinType;
using duckdb::LogicalComparisonJoin;
using duckdb::LogicalOperator;
using Plan = duckdb::unique_ptr<LogicalOperator>;
using Type = duckdb::LogicalOperatorType;
//! From the root down to a scan's parent.
using Path = std::vector<LogicalOperator *>;

constexpr const char *LOOKUP_SCAN_NAME = "LOOKUP_SCAN";

//! Whether the join has no use for a row of its probe side that matches nothing.
bool DropsUnmatchedProbes(JoinType type) {
    return type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::RIGHT ||
           type == JoinType::RIGHT_SEMI || type == JoinType::RIGHT_ANTI;
}

//! Whether each row of the join comes from one row of its probe side, whatever the others are.
bool StreamsProbes(JoinType type) {
    return type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::LEFT || type == JoinType::ANTI ||
           type == JoinType::MARK;
}

bool IsEquality(const duckdb::JoinCondition &condition) {
    return condition.comparison == ExpressionType::COMPARE_EQUAL ||
           condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

//! Follows a column down through the projections among `below`, to the scan under them.
std::optional<duckdb::column_t> TraceColumn(const duckdb::Expression &expression,
                                            std::span<LogicalOperator *const> below, const IndexedScan &scan) {
    const auto *column = ColumnKeptApart(expression);
    for (auto *step : below) {
        if (column && step->type == Type::LOGICAL_PROJECTION) {
            const bool is_own = column->binding.table_index == step->Cast<duckdb::LogicalProjection>().table_index;
            const auto *source = is_own ? step->expressions[column->binding.column_index].get() : nullptr;
            // Two casts in a row need not be undone by one.
            column = source && ColumnKeptApart(*source) == source ? ColumnKeptApart(*source) : nullptr;
        }
    }
    return column ? scan.ColumnOf(column->binding) : std::nullopt;
}

//! The keys that the scan's own conditions list for one index.
struct ListedKeys {
    const IndexedScan::Candidate *candidate;
    LookupIndex::Version version;
    std::shared_ptr<WantedKeys> wanted;
    size_t row_count;
};

class ScanRewriter {
public:
    ScanRewriter(duckdb::ClientContext &context, const FindLookups &find_lookups, bool is_only_explained)
        : context(context), find_lookups(find_lookups), is_only_explained(is_only_explained) {}

    void KeepWhole(LogicalOperator &op, LogicalOperator *parent, bool is_limited) {
        if (is_limited && parent->type == Type::LOGICAL_FILTER) {
            WithIndexedScan(op, parent, [&](const IndexedScan &scan) {
                scan.scan.function.late_materialization &= !FindListedKeys(scan);
            });
        }
        for (auto &child : op.children) {
            KeepWhole(*child, &op, is_limited || op.type == Type::LOGICAL_LIMIT);
        }
    }

    //! Build sides first, so that a join knows when its other side has become a lookup.
    void Rewrite(Plan &plan) {
        auto &op = *plan;
        WithIndexedScan(op, path.empty() ? nullptr : path.back(), [&](const IndexedScan &scan) {
            if (!TryListedKeys(plan, scan)) {
                TryJoins(plan, scan);
            }
        });
        path.push_back(&op);
        for (size_t child = op.children.size(); child-- > 0;) {
            Rewrite(op.children[child]);
        }
        path.pop_back();
    }

private:
    template <class Use>
    void WithIndexedScan(LogicalOperator &op, const LogicalOperator *parent, Use use) {
        const auto *table = op.type == Type::LOGICAL_GET ? ScannedLakeTable(op.Cast<duckdb::LogicalGet>()) : nullptr;
        if (!table) {
            return;
        }
        try {
            lookups = lookups ? lookups : find_lookups();
            if (lookups && lookups->MayIndex(table->name)) {
                use(IndexedScan(context, op.Cast<duckdb::LogicalGet>(), parent, lookups));
            }
        } catch (const std::exception &error) {
            if (IsInterrupt(error)) {
                throw;
            }
            LogFailure("could not plan a lookup in " + table->name, error);
        }
    }

    //! Of the index that finds the fewest rows.
    std::optional<ListedKeys> FindListedKeys(const IndexedScan &scan) const {
        std::optional<ListedKeys> best;
        for (const auto &candidate : scan.candidates) {
            std::vector<Values> lists;
            double key_count = 1;
            for (const auto column : candidate.columns.key) {
                if (auto values = scan.ValuesOf(column)) {
                    key_count *= static_cast<double>(lists.emplace_back(*std::move(values)).size());
                }
            }
            const auto version = lists.size() == candidate.columns.key.size()
                                     ? scan.ReadyVersion(candidate, is_only_explained)
                                     : nullptr;
            if (!version || key_count > static_cast<double>(MaxLookedUpRows(version->row_count))) {
                continue;
            }
            const auto wanted = std::make_shared<WantedKeys>(MaxLookedUpRows(version->row_count));
            wanted->Add(HashCombinations(lists, version->shape->KeyTypes()));
            std::vector<RowAddress> found;
            if (version->keys.FindAll(wanted->Distinct().value(), found, wanted->limit) &&
                (!best || found.size() < best->row_count)) {
                best = {&candidate, version, wanted, found.size()};
            }
        }
        return best;
    }

    bool TryListedKeys(Plan &plan, const IndexedScan &scan) {
        const auto keys = FindListedKeys(scan);
        if (keys) {
            Insert(scan.MakeLookup(LOOKUP_SCAN_NAME, *keys->candidate, keys->version, keys->wanted), plan,
                   keys->row_count);
        }
        return keys.has_value();
    }

    void Insert(duckdb::unique_ptr<LogicalLookupScan> lookup, Plan &plan, size_t estimated_rows) {
        TransparentOperator::Insert(std::move(lookup), plan);
        plan->SetEstimatedCardinality(estimated_rows);
        lookups_made.insert(plan.get());
    }

    //! Climbs the pipeline that the scan feeds. Each hash join on it has ended its build when the scan starts.
    void TryJoins(Plan &plan, const IndexedScan &scan) {
        if (scan.candidates.empty() || duckdb::Settings::Get<duckdb::PreferRangeJoinsSetting>(context)) {
            return;
        }
        const auto *child = plan.get();
        for (size_t depth = path.size(); depth-- > 0; child = path[depth]) {
            auto &op = *path[depth];
            if (op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER) {
                continue;
            }
            auto *join = op.type == Type::LOGICAL_COMPARISON_JOIN ? &op.Cast<LogicalComparisonJoin>() : nullptr;
            if (!join || join->children[0].get() != child || std::ranges::none_of(join->conditions, IsEquality)) {
                return;
            }
            const auto serves = [&](const IndexedScan::Candidate &candidate) {
                return TryJoin(plan, scan, candidate, *join, std::span(path).subspan(depth + 1));
            };
            if ((DropsUnmatchedProbes(join->join_type) && std::ranges::any_of(scan.candidates, serves)) ||
                !StreamsProbes(join->join_type)) {
                return;
            }
        }
    }

    bool TryJoin(Plan &plan, const IndexedScan &scan, const IndexedScan::Candidate &candidate,
                 LogicalComparisonJoin &join, std::span<LogicalOperator *const> below) {
        auto collector = duckdb::make_uniq<LogicalKeyCollector>();
        bool reads_build_side = false;
        for (const auto column : candidate.columns.key) {
            const auto condition = std::ranges::find_if(join.conditions, [&](const duckdb::JoinCondition &each) {
                return IsEquality(each) && !each.right->IsVolatile() &&
                       each.left->return_type == each.right->return_type &&
                       TraceColumn(*each.left, below, scan) == column;
            });
            if (condition != join.conditions.end()) {
                collector->expressions.push_back(duckdb::BoundCastExpression::AddDefaultCastToType(
                    condition->right->Copy(), scan.scan.returned_types[column], true));
                collector->matches_nulls |= condition->comparison != ExpressionType::COMPARE_EQUAL;
                reads_build_side = true;
            } else if (const auto values = scan.ValuesOf(column); values && values->size() == 1) {
                collector->expressions.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(values->front()));
            } else {
                return false;
            }
        }
        const auto table = scan.scan.function.cardinality(context, scan.scan.bind_data.get());
        const auto build_rows = EstimateRows(*join.children[1]);
        // A wrong guess costs only the keys' hashes. The changes that refresh a view are mostly far fewer than guessed.
        const bool is_small = build_rows <= MaxLookedUpRows(table ? table->estimated_cardinality : 0);
        const auto version = reads_build_side && (is_small || IsBackground(context))
                                 ? scan.ReadyVersion(candidate, is_only_explained)
                                 : nullptr;
        if (!version) {
            return false;
        }
        collector->wanted = std::make_shared<WantedKeys>(MaxLookedUpRows(version->row_count));
        auto lookup = scan.MakeLookup(LOOKUP_JOIN_NAME, candidate, version, collector->wanted);
        TransparentOperator::Insert(std::move(collector), join.children[1]);
        Insert(std::move(lookup), plan, build_rows);
        return true;
    }

    //! DuckDB guesses that a filter keeps a fifth of a table, also where an index has since shown better.
    duckdb::idx_t EstimateRows(LogicalOperator &op) const {
        const auto *first = &op;
        const auto keeps_size = [](const LogicalOperator &step) {
            return step.type == Type::LOGICAL_PROJECTION || step.type == Type::LOGICAL_FILTER ||
                   (step.type == Type::LOGICAL_COMPARISON_JOIN &&
                    StreamsProbes(step.Cast<LogicalComparisonJoin>().join_type));
        };
        while (keeps_size(*first)) {
            first = first->children[0].get();
        }
        const auto guessed = op.EstimateCardinality(context);
        return lookups_made.contains(first) ? std::min(guessed, first->estimated_cardinality) : guessed;
    }

    duckdb::ClientContext &context;
    const FindLookups &find_lookups;
    const bool is_only_explained;
    std::shared_ptr<LookupService> lookups;
    Path path;
    std::set<const LogicalOperator *> lookups_made;
};

} // namespace

void KeepKeyScansWhole(duckdb::ClientContext &context, LogicalOperator &plan, const FindLookups &find_lookups) {
    ScanRewriter(context, find_lookups, IsOnlyExplained(plan)).KeepWhole(plan, nullptr, false);
}

void UseLookupIndexes(duckdb::ClientContext &context, Plan &plan, const FindLookups &find_lookups) {
    ScanRewriter(context, find_lookups, IsOnlyExplained(*plan)).Rewrite(plan);
}

} // namespace stoker
