#include "executor/views/incremental/expression.hpp"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include <atomic>

namespace stoker::incremental {

namespace {

using duckdb::BoundReferenceExpression;
using duckdb::ExpressionIterator;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::make_uniq;

constexpr uint64_t FIRST_CLOCK_COLUMN = uint64_t{1} << 62U;

duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> Copies(const Exprs &expressions) {
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> copies;
    for (const auto &expression : expressions) {
        copies.push_back(expression->Copy());
    }
    return copies;
}

Expr Conjunction(ExpressionType type, const Exprs &predicates) {
    if (predicates.size() <= 1) {
        return predicates.empty() ? Constant(duckdb::Value::BOOLEAN(type == ExpressionType::CONJUNCTION_AND))
                                  : predicates.front();
    }
    auto conjunction = make_uniq<duckdb::BoundConjunctionExpression>(type);
    conjunction->children = Copies(predicates);
    return Share(std::move(conjunction));
}

Expr Test(ExpressionType type, const Expr &value) {
    auto test = make_uniq<duckdb::BoundOperatorExpression>(type, LogicalType::BOOLEAN);
    test->children = Copies({value});
    return Share(std::move(test));
}

template <class Entry>
Entry &SystemFunction(duckdb::ClientContext &context, const std::string &name) {
    return duckdb::Catalog::GetSystemCatalog(context).GetEntry<Entry>(context, DEFAULT_SCHEMA, name);
}

} // namespace

Column NewColumn(LogicalType type) {
    static std::atomic<uint64_t> last_id = 0;
    return {++last_id, std::move(type)};
}

Column Weight() {
    return {0, LogicalType::BIGINT};
}

bool Has(const Columns &columns, const Column &column) {
    return std::ranges::find(columns, column) != columns.end();
}

bool HasAll(const Columns &columns, const Columns &wanted) {
    return std::ranges::all_of(wanted, [&](const Column &column) { return Has(columns, column); });
}

Columns Merged(Columns first, const Columns &second) {
    for (const auto &column : second) {
        if (!Has(first, column)) {
            first.push_back(column);
        }
    }
    return first;
}

Columns Without(Columns columns, const Column &unwanted) {
    std::erase(columns, unwanted);
    return columns;
}

Expr Share(duckdb::unique_ptr<duckdb::Expression> expression) {
    return Expr(expression.release());
}

Expr Ref(const Column &column) {
    return std::make_shared<BoundReferenceExpression>(column.type, column.id);
}

Exprs Refs(const Columns &columns) {
    Exprs references;
    std::ranges::transform(columns, std::back_inserter(references), Ref);
    return references;
}

std::optional<Column> AsColumn(const Expr &expression) {
    if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF || ReadsClock(expression)) {
        return std::nullopt;
    }
    return Column{expression->Cast<BoundReferenceExpression>().index, expression->return_type};
}

Columns ColumnsOf(const Expr &expression) {
    Columns columns;
    ExpressionIterator::VisitExpression<BoundReferenceExpression>(*expression, [&](const auto &reference) {
        if (const Column column{reference.index, reference.return_type};
            column.id < FIRST_CLOCK_COLUMN && !Has(columns, column)) {
            columns.push_back(column);
        }
    });
    return columns;
}

Expr Substitute(const Expr &expression, const Replacements &replacements) {
    auto copy = expression->Copy();
    ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(copy, [&](auto &reference, auto &place) {
        if (const auto found = replacements.find(reference.index); found != replacements.end()) {
            place = found->second->Copy();
        }
    });
    return Share(std::move(copy));
}

Column ClockColumn(size_t number, LogicalType type) {
    return {FIRST_CLOCK_COLUMN + number, std::move(type)};
}

bool ReadsClock(const Expr &expression) {
    bool reads = false;
    ExpressionIterator::VisitExpression<BoundReferenceExpression>(
        *expression, [&](const auto &reference) { reads = reads || reference.index >= FIRST_CLOCK_COLUMN; });
    return reads;
}

std::optional<Comparison> AsComparison(const Expr &expression) {
    if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COMPARISON) {
        return std::nullopt;
    }
    const auto &comparison = expression->Cast<duckdb::BoundComparisonExpression>();
    return Comparison{Expr(expression, comparison.left.get()), comparison.GetExpressionType(),
                      Expr(expression, comparison.right.get())};
}

std::optional<Comparison> AsComparisonOf(const Expr &predicate, const Columns &left, const Columns &right) {
    const auto is_of = [](const Expr &side, const Columns &columns) {
        const auto used = ColumnsOf(side);
        return !used.empty() && HasAll(columns, used);
    };
    if (const auto comparison = AsComparison(predicate)) {
        for (const auto &way : {*comparison, comparison->Flipped()}) {
            if (is_of(way.left, left) && is_of(way.right, right)) {
                return way;
            }
        }
    }
    return std::nullopt;
}

Exprs Conjuncts(const Expr &predicate) {
    if (predicate->GetExpressionType() != ExpressionType::CONJUNCTION_AND) {
        return {predicate};
    }
    Exprs conjuncts;
    for (const auto &child : predicate->Cast<duckdb::BoundConjunctionExpression>().children) {
        std::ranges::copy(Conjuncts(Expr(predicate, child.get())), std::back_inserter(conjuncts));
    }
    return conjuncts;
}

Expr Constant(duckdb::Value value) {
    return std::make_shared<duckdb::BoundConstantExpression>(std::move(value));
}

Expr Integer(int64_t value) {
    return Constant(duckdb::Value::BIGINT(value));
}

Expr Null(const LogicalType &type) {
    return Constant(duckdb::Value(type));
}

Expr Compare(const Comparison &comparison) {
    return std::make_shared<duckdb::BoundComparisonExpression>(comparison.type, comparison.left->Copy(),
                                                               comparison.right->Copy());
}

Expr And(const Exprs &predicates) {
    return Conjunction(ExpressionType::CONJUNCTION_AND, predicates);
}

Expr Or(const Exprs &predicates) {
    return Conjunction(ExpressionType::CONJUNCTION_OR, predicates);
}

Expr Not(const Expr &predicate) {
    return Test(ExpressionType::OPERATOR_NOT, predicate);
}

Expr IsPositive(const Expr &number) {
    return Compare({number, duckdb::ExpressionType::COMPARE_GREATERTHAN, Integer(0)});
}

Expr IsNotNull(const Expr &value) {
    return Test(ExpressionType::OPERATOR_IS_NOT_NULL, value);
}

Expr Case(const Expr &condition, const Expr &then, const Expr &otherwise) {
    return std::make_shared<duckdb::BoundCaseExpression>(condition->Copy(), then->Copy(), otherwise->Copy());
}

Expr IsTrue(const Expr &predicate) {
    return Case(predicate, Constant(duckdb::Value::BOOLEAN(true)), Constant(duckdb::Value::BOOLEAN(false)));
}

Expr Cast(const Expr &value, const LogicalType &type) {
    return value->return_type == type ? value
                                      : Share(duckdb::BoundCastExpression::AddDefaultCastToType(value->Copy(), type));
}

Expr Call(duckdb::ClientContext &context, const std::string &function, const Exprs &arguments) {
    duckdb::ErrorData error;
    auto call = duckdb::FunctionBinder(context).BindScalarFunction(
        SystemFunction<duckdb::ScalarFunctionCatalogEntry>(context, function), Copies(arguments), error);
    if (!call) {
        error.Throw();
    }
    return Share(std::move(call));
}

Expr CallAggregate(duckdb::ClientContext &context, const std::string &function, const Exprs &arguments) {
    auto &overloads = SystemFunction<duckdb::AggregateFunctionCatalogEntry>(context, function).functions;
    auto children = Copies(arguments);
    duckdb::FunctionBinder binder(context);
    duckdb::ErrorData error;
    const auto chosen = binder.BindFunction(function, overloads, children, error);
    if (!chosen.IsValid()) {
        error.Throw();
    }
    return Share(binder.BindAggregateFunction(overloads.GetFunctionByOffset(chosen.GetIndex()), std::move(children)));
}

Expr RowNumber(const Exprs &partitions) {
    auto number = make_uniq<duckdb::BoundWindowExpression>(ExpressionType::WINDOW_ROW_NUMBER, LogicalType::BIGINT,
                                                           nullptr, nullptr);
    number->partitions = Copies(partitions);
    number->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
    number->end = duckdb::WindowBoundary::CURRENT_ROW_ROWS;
    return Share(std::move(number));
}

bool HasLooseEquality(const LogicalType &type) {
    return duckdb::TypeVisitor::Contains(type, [](const LogicalType &part) {
        return part.IsFloating() || part.id() == duckdb::LogicalTypeId::INTERVAL ||
               part.id() == duckdb::LogicalTypeId::VARIANT;
    });
}

bool HasCollation(const LogicalType &type) {
    return duckdb::TypeVisitor::Contains(type, [](const LogicalType &part) {
        return part.id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(part).empty();
    });
}

} // namespace stoker::incremental
