#include "executor/views/rewrite/bound_view.hpp"

#include "executor/host/session.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/incremental/plan_import.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <fmt/format.h>

namespace stoker::rewrite {
namespace {

using duckdb::ExpressionClass;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

bool IsZoned(const LogicalType &type) {
    return duckdb::TypeVisitor::Contains(type, [](const LogicalType &part) {
        return part.id() == LogicalTypeId::TIMESTAMP_TZ || part.id() == LogicalTypeId::TIME_TZ;
    });
}

//! Passing on, comparing and grouping such values mean the same in every zone. A lambda's body is hidden in its call.
bool MayReadZone(const duckdb::Expression &expression) {
    bool is_zoned = IsZoned(expression.return_type);
    bool reads = false;
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression &child) {
        is_zoned = is_zoned || IsZoned(child.return_type);
        reads = reads || MayReadZone(child);
    });
    const auto kind = expression.GetExpressionClass();
    if (kind == ExpressionClass::BOUND_FUNCTION) {
        return reads || is_zoned || expression.Cast<duckdb::BoundFunctionExpression>().function.HasBindLambdaCallback();
    }
    // A RANGE frame adds an interval to its ORDER BY.
    return reads || (is_zoned && (kind == ExpressionClass::BOUND_CAST || kind == ExpressionClass::BOUND_WINDOW));
}

bool MayReadZone(const Relation &node) {
    const auto *generate = node->As<Generate>();
    return (generate && std::ranges::any_of(generate->outputs, IsZoned, &Column::type)) ||
           std::ranges::any_of(ExpressionsOf(node->op), [](const Expr &value) { return MayReadZone(*value); });
}

bool FollowsRowOrder(const Relation &node) {
    const auto *distinct = node->As<DistinctOn>();
    const auto follows = [](const Computed &output) { return rewrite::FollowsRowOrder(*output.value); };
    return (distinct && distinct->order.empty()) || (node->As<Limit>() && !IsSorted(node)) ||
           (node->As<Aggregate>() && std::ranges::any_of(node->As<Aggregate>()->outputs, follows)) ||
           (node->As<Window>() && std::ranges::any_of(node->As<Window>()->outputs, follows));
}

//! A table has no order.
Relation Unsorted(const Relation &relation) {
    return relation->As<Sort>()      ? Unsorted(relation->Input())
           : relation->As<Project>() ? MapInputs(relation, Unsorted)
                                     : relation;
}

//! The value from before the cast that a lake needs, which a cast gives back.
Expr BeforeLakeCast(const Expr &value) {
    if (value->GetExpressionClass() != ExpressionClass::BOUND_CAST ||
        value->return_type != LogicalType::DECIMAL(38, 0)) {
        return value;
    }
    const auto &cast = value->Cast<duckdb::BoundCastExpression>();
    return cast.child->return_type.IsIntegral() && !cast.try_cast ? Expr(value, cast.child.get()) : value;
}

ViewRows StoredRows(duckdb::TableCatalogEntry &table, const BoundView &view) {
    Scan scan{&table};
    ViewRows stored;
    for (const auto &output : view.block.outputs) {
        const auto position = scan.outputs.size();
        const auto column = NewColumn(table.GetColumn(duckdb::LogicalIndex(position)).Type());
        scan.outputs.push_back({column, position});
        stored.held.push_back({column, BeforeLakeCast(output)});
    }
    stored.rows = Make(std::move(scan));
    return stored;
}

} // namespace

std::string_view ClauseAgainstRewriting(const ViewDefinition &view) {
    if (view.append || view.target) {
        return view.append ? "it is an APPEND view" : "it writes to a TO table";
    }
    return view.phase == ViewPhase::READY ? "" : "it is being created, renamed or dropped";
}

BoundView BindView(duckdb::ClientContext &context, const Databases &databases, const ViewDefinition &view) {
    BoundView bound{Located(view, databases)};
    const auto zone = ReadSession(context).time_zone;
    auto &search_path = *duckdb::ClientData::Get(context).catalog_search_path;
    // Only the store's views get here with globs. A lake's definition may be a stranger's, and must open no file.
    const bool reads_globs = std::ranges::any_of(view.sources, &TableRef::IsGlob);
    const bool replaces = context.config.use_replacement_scans;
    context.config.use_replacement_scans = replaces && reads_globs;
    const boost::scope::scope_exit restore([&, path = search_path.GetSetPaths()] {
        search_path.Set(path, duckdb::CatalogSetPathType::SET_DIRECTLY);
        context.config.use_replacement_scans = replaces;
    });
    SetSearchPath(context, databases.LocateSearchPath(view.query.search_path));
    bound.plan = PlanRepeatableView(context, databases, bound.definition, reads_globs);
    if (bound.plan.meaning.calls_host_function || !bound.plan.layouts.empty()) {
        throw Unusable(bound.plan.layouts.empty() ? "it calls a function of the host program"
                                                  : "it reads row ids or file names");
    }
    const auto root = ImportQuery(context, bound.plan.select, Purpose::MATCH).root;
    const auto nodes = BottomUp(root);
    if (std::ranges::any_of(nodes, [](const Relation &node) { return FollowsRowOrder(node); })) {
        throw Unusable("its rows depend on the order in which its tables are read");
    }
    if (zone != view.query.time_zone &&
        std::ranges::any_of(nodes, [](const Relation &node) { return MayReadZone(node); })) {
        throw Unusable(fmt::format("it is computed in the time zone {}", view.query.time_zone));
    }
    bound.block = ToBlock(Unsorted(root));
    const auto stored = DescribeTable(context, bound.definition.table);
    if (!stored || stored->is_view || stored->columns != bound.plan.bound.columns) {
        throw Unusable("its table does not have its query's columns");
    }
    bound.table = FindTableEntry(context, bound.definition.table).get();
    bound.stored = StoredRows(*bound.table, bound);
    return bound;
}

} // namespace stoker::rewrite
