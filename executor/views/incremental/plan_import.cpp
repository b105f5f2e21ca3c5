#include "executor/views/incremental/plan_import.hpp"

#include "common/invariant.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/incremental/expression_import.hpp"
#include "executor/views/incremental/filter_placement.hpp"
#include "executor/views/incremental/groupings.hpp"
#include "executor/views/incremental/unmaintainable.hpp"
#include "parser/lookup_rewrite.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb/main/settings.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <fmt/format.h>

namespace stoker::incremental {

namespace {

using duckdb::JoinType;
using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;
using BoundExpressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

Join Flipped(Join join, JoinType type) {
    join.type = type;
    std::ranges::transform(join.conditions, join.conditions.begin(), &Comparison::Flipped);
    return join;
}

//! A left join, and the right rows that it lacks.
Relation FullJoin(Join join, const Relation &left, const Relation &right) {
    const Relations sides = {Make(Shared{}, {left}), Make(Shared{}, {right})};
    std::vector<Computed> nulls;
    for (const auto &column : left->columns) {
        nulls.push_back({column, Null(column.type)});
    }
    join.type = JoinType::LEFT;
    return Make(Union{}, {Make(join, sides), With(Make(Flipped(join, JoinType::ANTI), {sides[1], sides[0]}), nulls)});
}

} // namespace

class PlanImporter::Operators {
public:
    Operators(duckdb::ClientContext &context, const LogicalOperator &plan, Purpose purpose)
        : expressions(purpose == Purpose::MAINTAIN), context(context), purpose(purpose) {
        CountReaders(plan);
    }

    Relation Import(LogicalOperator &op) {
        auto &outcome = outcomes[&op];
        if (!outcome.relation && !outcome.failure) {
            try {
                outcome.relation = Translate(op);
            } catch (const Unmaintainable &) {
                open_correlations.clear();
                outcome.failure = std::current_exception();
            }
        }
        if (outcome.failure) {
            std::rethrow_exception(outcome.failure);
        }
        return outcome.relation;
    }

    //! With just the operator's columns, in its order.
    Relation ImportExactly(LogicalOperator &op) {
        auto relation = Import(op);
        const auto columns = expressions.Find(op.GetColumnBindings());
        return Rename(relation, columns, NewColumnsLike(columns));
    }

    ExpressionImporter expressions;

private:
    struct Outcome {
        Relation relation;
        std::exception_ptr failure;
    };

    Relation Translate(LogicalOperator &op) {
        switch (op.type) {
        case Kind::LOGICAL_GET:
            return ImportGet(op.Cast<duckdb::LogicalGet>());
        case Kind::LOGICAL_DUMMY_SCAN:
            return Make(Values{DefineAll(op), {{Constant(duckdb::Value::INTEGER(0))}}});
        case Kind::LOGICAL_EMPTY_RESULT:
            return Empty(DefineAll(op));
        case Kind::LOGICAL_EXPRESSION_GET:
            return ImportValues(op.Cast<duckdb::LogicalExpressionGet>());
        case Kind::LOGICAL_DELIM_GET:
            if (open_correlations.empty()) {
                throw Unmaintainable("it is a part of a correlated subquery");
            }
            return Make(Domain{open_correlations.back(), DefineAll(op)});
        case Kind::LOGICAL_MATERIALIZED_CTE:
            return ImportWith(op.Cast<duckdb::LogicalMaterializedCTE>());
        case Kind::LOGICAL_CTE_REF: {
            const auto &definition = definitions[op.Cast<duckdb::LogicalCTERef>().cte_index];
            if (!definition) {
                throw Unmaintainable("it reads a CTE that Stoker cannot follow");
            }
            return Rename(definition, definition->columns, DefineAll(op));
        }
        case Kind::LOGICAL_FILTER: {
            auto relation = Import(*op.children[0]);
            for (const auto &predicate : op.expressions) {
                relation = PushFilter(relation, expressions.ImportPredicate(*predicate));
            }
            return relation;
        }
        case Kind::LOGICAL_PROJECTION: {
            auto input = Import(*op.children[0]);
            return Make(Project{Compute(op.Cast<duckdb::LogicalProjection>().table_index, op.expressions)}, {input});
        }
        case Kind::LOGICAL_UNNEST: {
            auto input = Import(*op.children[0]);
            return Make(Unnest{Compute(op.Cast<duckdb::LogicalUnnest>().unnest_index, op.expressions)}, {input});
        }
        case Kind::LOGICAL_ORDER_BY: {
            auto input = Import(*op.children[0]);
            return Make(Sort{ImportOrder(op.Cast<duckdb::LogicalOrder>().orders)}, {input});
        }
        case Kind::LOGICAL_LIMIT:
            return ImportLimit(op.Cast<duckdb::LogicalLimit>());
        case Kind::LOGICAL_CROSS_PRODUCT:
            return JoinAll({Import(*op.children[0]), Import(*op.children[1])}, {});
        case Kind::LOGICAL_ANY_JOIN:
            return ImportAnyJoin(op.Cast<duckdb::LogicalAnyJoin>());
        case Kind::LOGICAL_COMPARISON_JOIN:
        case Kind::LOGICAL_DELIM_JOIN:
        case Kind::LOGICAL_ASOF_JOIN:
            return ImportComparisonJoin(op.Cast<duckdb::LogicalComparisonJoin>());
        case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY:
            return ImportAggregate(op.Cast<duckdb::LogicalAggregate>());
        case Kind::LOGICAL_WINDOW:
            return ImportWindow(op.Cast<duckdb::LogicalWindow>());
        case Kind::LOGICAL_DISTINCT:
            return ImportDistinct(op.Cast<duckdb::LogicalDistinct>());
        case Kind::LOGICAL_UNION:
        case Kind::LOGICAL_EXCEPT:
        case Kind::LOGICAL_INTERSECT:
            return ImportSetOperation(op.Cast<duckdb::LogicalSetOperation>());
        case Kind::LOGICAL_RECURSIVE_CTE:
            throw Unmaintainable("it has a recursive CTE");
        case Kind::LOGICAL_SAMPLE:
            throw Unmaintainable("it takes a sample");
        default:
            throw Unmaintainable(fmt::format("it has the operator {}", duckdb::LogicalOperatorToString(op.type)));
        }
    }

    void CountReaders(const LogicalOperator &op) {
        if (op.type == Kind::LOGICAL_CTE_REF) {
            reader_counts[op.Cast<duckdb::LogicalCTERef>().cte_index]++;
        }
        for (const auto &child : op.children) {
            CountReaders(*child);
        }
    }

    Columns DefineAll(LogicalOperator &op, size_t inherited = 0) {
        const auto bindings = op.GetColumnBindings();
        Columns columns;
        for (size_t i = 0; i + inherited < bindings.size(); i++) {
            columns.push_back(expressions.Define(bindings[i], op.types.at(i)));
        }
        return columns;
    }

    std::vector<Computed> Compute(duckdb::idx_t table_index, const BoundExpressions &values) {
        std::vector<Computed> outputs;
        for (const auto &value : values) {
            auto imported = expressions.Import(*value);
            outputs.push_back({expressions.Define({table_index, outputs.size()}, value->return_type), imported});
        }
        return outputs;
    }

    std::vector<SortKey> ImportOrder(const duckdb::vector<duckdb::BoundOrderByNode> &orders) {
        std::vector<SortKey> keys;
        for (const auto &order : orders) {
            keys.push_back({expressions.Import(*order.expression), order.type, order.null_order});
        }
        return keys;
    }

    Relation ImportGet(duckdb::LogicalGet &get) {
        if (auto *table = TableOfScan(context, get)) {
            if (get.GetTable() && !ScansPresentRows(context, get)) {
                throw Unmaintainable(fmt::format("Stoker cannot follow the changes of its scan of {}", table->name));
            }
            Scan scan{table};
            for (const auto &column : DefineAll(get)) {
                scan.outputs.push_back({column, get.GetColumnIds()[scan.outputs.size()].GetPrimaryIndex()});
            }
            return Make(std::move(scan));
        }
        if (!OnlyComputes(get.function.name)) {
            throw Unmaintainable(
                fmt::format("Stoker cannot read just the changed rows behind {}()", get.function.name));
        }
        Generate generate;
        Relations inputs;
        if (!get.children.empty()) {
            inputs.push_back(Import(*get.children[0]));
            generate.arguments = expressions.Find(get.children[0]->GetColumnBindings());
            generate.arguments.resize(generate.arguments.size() - get.projected_input.size());
        }
        generate.outputs = DefineAll(get, get.projected_input.size());
        auto children = std::exchange(get.children, {});
        auto passed = std::exchange(get.projected_input, {});
        const boost::scope::scope_exit restore([&] {
            get.children = std::move(children);
            get.projected_input = std::move(passed);
        });
        generate.call.reset(get.Copy(context).release());
        return Make(std::move(generate), std::move(inputs));
    }

    Relation ImportValues(duckdb::LogicalExpressionGet &get) {
        const auto input = Make(Shared{}, {Import(*get.children[0])});
        Values values{DefineAll(get)};
        for (const auto &row : get.expressions) {
            auto &cells = values.rows.emplace_back();
            for (const auto &value : row) {
                cells.push_back(Cast(expressions.Import(*value), values.columns[cells.size()].type));
            }
        }
        if (get.children[0]->type == Kind::LOGICAL_DUMMY_SCAN) {
            return Make(std::move(values));
        }
        Relations rows;
        for (const auto &row : values.rows) {
            Project project;
            for (const auto &value : row) {
                project.outputs.push_back({values.columns[project.outputs.size()], value});
            }
            rows.push_back(Make(std::move(project), {input}));
        }
        return Make(Union{}, std::move(rows));
    }

    Relation ImportWith(duckdb::LogicalMaterializedCTE &with) {
        if (const auto readers = reader_counts[with.table_index]; readers > 0) {
            auto definition = ImportExactly(*with.children[0]);
            definitions[with.table_index] = readers > 1 ? Make(Shared{}, {definition}) : definition;
        }
        return Import(*with.children[1]);
    }

    Relation ImportLimit(duckdb::LogicalLimit &bound) {
        using duckdb::LimitNodeType;
        if (bound.limit_val.GetExpression() || bound.offset_val.GetExpression()) {
            throw Unmaintainable("its LIMIT or OFFSET is not a constant");
        }
        Limit limit;
        if (bound.limit_val.Type() == LimitNodeType::CONSTANT_VALUE) {
            limit.count = bound.limit_val.GetConstantValue();
        } else if (bound.limit_val.Type() == LimitNodeType::CONSTANT_PERCENTAGE) {
            limit.percent = bound.limit_val.GetConstantPercentage();
        }
        if (bound.offset_val.Type() == LimitNodeType::CONSTANT_VALUE) {
            limit.offset = static_cast<int64_t>(bound.offset_val.GetConstantValue());
        }
        return Make(limit, {Import(*bound.children[0])});
    }

    Relation ImportAnyJoin(duckdb::LogicalAnyJoin &bound) {
        const auto left = Import(*bound.children[0]);
        const auto right = Import(*bound.children[1]);
        if (bound.join_type == JoinType::INNER) {
            return JoinAll({left, right}, {expressions.ImportPredicate(*bound.condition)});
        }
        Join join{bound.join_type};
        for (const auto &predicate : Conjuncts(expressions.Import(*bound.condition))) {
            if (const auto condition = AsComparisonOf(predicate, left->columns, right->columns)) {
                join.conditions.push_back(*condition);
            } else {
                join.predicates.push_back(predicate);
            }
        }
        return Arrange(std::move(join), left, right);
    }

    Relation ImportComparisonJoin(duckdb::LogicalComparisonJoin &bound) {
        auto left = Import(*bound.children[0]);
        Join join{.type = bound.join_type, .is_asof = bound.type == Kind::LOGICAL_ASOF_JOIN};
        if (bound.type == Kind::LOGICAL_DELIM_JOIN) {
            join.correlation = Correlation{++last_correlation};
            for (const auto &column : bound.duplicate_eliminated_columns) {
                join.correlation->columns.push_back(NameValue(left, expressions.Import(*column)));
            }
            open_correlations.push_back(join.correlation->id);
        }
        const auto right = Import(*bound.children[1]);
        if (join.correlation) {
            open_correlations.pop_back();
        }
        if (join.type == JoinType::INNER && bound.type == Kind::LOGICAL_COMPARISON_JOIN) {
            Exprs predicates;
            for (const auto &condition : bound.conditions) {
                predicates.push_back(Compare({expressions.ImportPredicate(*condition.left), condition.comparison,
                                              expressions.ImportPredicate(*condition.right)}));
            }
            return JoinAll({left, right}, predicates);
        }
        for (const auto &condition : bound.conditions) {
            const auto value = expressions.Import(*condition.left);
            join.conditions.push_back({join.is_asof ? Ref(NameValue(left, value)) : value, condition.comparison,
                                       expressions.Import(*condition.right)});
        }
        if (bound.predicate) {
            join.predicates.push_back(expressions.Import(*bound.predicate));
        }
        if (join.type == JoinType::MARK) {
            join.mark = expressions.Define({bound.mark_index, 0}, duckdb::LogicalType::BOOLEAN);
            join.mark_types = bound.mark_types;
        }
        return Arrange(std::move(join), left, right);
    }

    Relation Arrange(Join join, const Relation &left, const Relation &right) {
        if (join.type == JoinType::SINGLE &&
            !duckdb::Settings::Get<duckdb::ScalarSubqueryErrorOnMultipleRowsSetting>(context)) {
            throw Unmaintainable("a scalar subquery of it may pick any of several rows");
        }
        if (join.type == JoinType::RIGHT_SEMI || join.type == JoinType::RIGHT_ANTI) {
            throw Unmaintainable("it has a right semi or anti join");
        }
        if (join.is_asof || !duckdb::IsRightOuterJoin(join.type)) {
            return Make(std::move(join), {left, right});
        }
        STOKER_CHECK(!join.correlation);
        return join.type == JoinType::RIGHT ? Make(Flipped(std::move(join), JoinType::LEFT), {right, left})
                                            : FullJoin(std::move(join), left, right);
    }

    Relation ImportAggregate(duckdb::LogicalAggregate &bound) {
        auto input = Import(*bound.children[0]);
        const auto groups = Compute(bound.group_index, bound.groups);
        input = With(input, groups);
        Aggregate aggregate{{}, Compute(bound.aggregate_index, bound.expressions)};
        std::ranges::transform(groups, std::back_inserter(aggregate.groups), &Computed::column);
        GroupingSets grouping{{bound.grouping_sets.begin(), bound.grouping_sets.end()}};
        for (const auto &arguments : bound.grouping_functions) {
            grouping.functions.emplace_back(
                expressions.Define({bound.groupings_index, grouping.functions.size()}, duckdb::LogicalType::BIGINT),
                std::vector<duckdb::idx_t>(arguments.begin(), arguments.end()));
        }
        if (grouping.sets.size() > 1 || (grouping.sets.size() == 1 && grouping.sets[0].size() < groups.size())) {
            return GroupBySets(context, input, aggregate, grouping);
        }
        std::vector<Computed> zeros;
        zeros.reserve(grouping.functions.size());
        for (const auto &[column, arguments] : grouping.functions) {
            zeros.push_back({column, Integer(0)});
        }
        const bool stays_whole = purpose == Purpose::MATCH && std::ranges::any_of(bound.expressions, [](auto &call) {
                                     return call->template Cast<duckdb::BoundAggregateExpression>().IsDistinct();
                                 });
        const auto grouped = stays_whole ? Make(aggregate, {input}) : GroupBy(input, aggregate);
        return zeros.empty() ? grouped : With(grouped, zeros);
    }

    Relation ImportWindow(duckdb::LogicalWindow &bound) {
        using duckdb::BoundWindowExpression;
        auto input = Import(*bound.children[0]);
        Window window{{}, Compute(bound.window_index, bound.expressions)};
        const auto first = window.outputs.front().value;
        for (const auto &key : first->Cast<BoundWindowExpression>().partitions) {
            const auto is_key = [&](const auto &other) { return key->Equals(*other); };
            if (!std::ranges::all_of(window.outputs, [&](const Computed &output) {
                    return std::ranges::any_of(output.value->Cast<BoundWindowExpression>().partitions, is_key);
                })) {
                continue;
            }
            const auto column = NameValue(input, Expr(first, key.get()));
            window.partition = Merged(window.partition, {column});
            for (auto &output : window.outputs) {
                auto copy = output.value->Copy();
                *std::ranges::find_if(copy->Cast<BoundWindowExpression>().partitions, is_key) = Ref(column)->Copy();
                output.value = Share(std::move(copy));
            }
        }
        return Make(std::move(window), {input});
    }

    Relation ImportDistinct(duckdb::LogicalDistinct &bound) {
        auto input = Import(*bound.children[0]);
        const auto outputs = Merged({}, expressions.Find(bound.GetColumnBindings()));
        DistinctOn distinct;
        for (const auto &target : bound.distinct_targets) {
            distinct.targets = Merged(distinct.targets, {NameValue(input, expressions.Import(*target))});
        }
        if (HasAll(distinct.targets, outputs)) {
            return Make(Aggregate{distinct.targets}, {input});
        }
        if (bound.order_by) {
            distinct.order = ImportOrder(bound.order_by->orders);
        }
        return Make(std::move(distinct), {input});
    }

    Relation ImportSetOperation(duckdb::LogicalSetOperation &bound) {
        Relations inputs;
        for (const auto &child : bound.children) {
            inputs.push_back(ImportExactly(*child));
        }
        const auto columns = DefineAll(bound);
        for (auto &input : inputs) {
            input = Rename(input, input->columns, columns);
        }
        if (bound.type == Kind::LOGICAL_UNION) {
            auto all = Make(Union{}, std::move(inputs));
            return bound.setop_all ? all : Make(Aggregate{columns}, {all});
        }
        if (std::ranges::any_of(columns, HasCollation, &Column::type) ||
            !duckdb::Settings::Get<duckdb::DefaultCollationSetting>(context).empty()) {
            throw Unmaintainable("it has EXCEPT or INTERSECT under a collation");
        }
        STOKER_CHECK(inputs.size() == 2);
        return CompareCounts(context, inputs[0], inputs[1],
                             {.is_except = bound.type == Kind::LOGICAL_EXCEPT, .keeps_duplicates = bound.setop_all});
    }

    duckdb::ClientContext &context;
    const Purpose purpose;
    std::map<const LogicalOperator *, Outcome> outcomes;
    std::map<duckdb::idx_t, int> reader_counts;
    std::map<duckdb::idx_t, Relation> definitions;
    std::vector<uint64_t> open_correlations;
    uint64_t last_correlation = 0;
};

PlanImporter::PlanImporter(duckdb::ClientContext &context, const LogicalOperator &plan, Purpose purpose)
    : operators(std::make_unique<Operators>(context, plan, purpose)) {}

PlanImporter::~PlanImporter() = default;

Relation PlanImporter::Import(LogicalOperator &op) {
    return operators->ImportExactly(op);
}

const Exprs &PlanImporter::ClockTerms() const {
    return operators->expressions.clock_terms;
}

ImportedQuery ImportQuery(duckdb::ClientContext &context, const std::string &select, Purpose purpose) {
    const auto plan = BindFlatPlan(context, select, [](duckdb::CatalogEntry &entry) {
        if (entry.name == LOOKUP_FUNCTION) {
            throw Unmaintainable("it has a lookup join");
        }
    });
    if (purpose == Purpose::MAINTAIN) {
        FactorDisjunctions(context, *plan);
    }
    PlanImporter importer(context, *plan, purpose);
    const auto root = importer.Import(*plan);
    Columns typed;
    for (const auto &column : root->columns) {
        typed.push_back(NewColumn(duckdb::ExpressionBinder::ExchangeNullType(column.type)));
    }
    return {Rename(root, root->columns, typed), importer.ClockTerms()};
}

} // namespace stoker::incremental
