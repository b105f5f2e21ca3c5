#include "executor/views/incremental/additive.hpp"

#include <duckdb/common/types/hugeint.hpp>
#include <duckdb/common/vector_operations/ternary_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

namespace stoker::incremental {

namespace {

using duckdb::BoundAggregateExpression;
using duckdb::hugeint_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

template <class Real>
double Divide(hugeint_t sum, int64_t count, double unit) {
    return static_cast<double>(duckdb::Hugeint::Cast<Real>(sum) / (static_cast<Real>(count) * unit));
}

//! Rounds as avg() does, which `sum / count` does not: in extended precision, unless the values have 16 bits.
void DivideSum(duckdb::DataChunk &arguments, duckdb::ExpressionState &, duckdb::Vector &result) {
    const auto &type = arguments.data[0].GetType();
    if (type.InternalType() != duckdb::PhysicalType::INT128 || !type.IsNumeric()) {
        throw duckdb::InvalidInputException("stoker_average() is only for Stoker's own plans");
    }
    const auto scale = type.id() == LogicalTypeId::DECIMAL ? duckdb::DecimalType::GetScale(type) : 0;
    const auto unit = duckdb::Hugeint::Cast<double>(duckdb::Hugeint::POWERS_OF_TEN[scale]);
    duckdb::TernaryExecutor::Execute<hugeint_t, int64_t, bool, double>(
        arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
        [&](hugeint_t sum, int64_t count, bool is_short) {
            return is_short ? Divide<double>(sum, count, unit) : Divide<long double>(sum, count, unit);
        });
}

duckdb::ScalarFunction AverageFunction() {
    return {"stoker_average",
            {LogicalType::ANY, LogicalType::BIGINT, LogicalType::BOOLEAN},
            LogicalType::DOUBLE,
            DivideSum};
}

} // namespace

std::optional<Additive> AdditiveFunction(const Expr &value) {
    static const std::map<std::string, Additive> FUNCTIONS = {
        {"count_star", Additive::COUNT}, {"count", Additive::COUNT},  {"sum", Additive::SUM},
        {"avg", Additive::AVERAGE},      {"mean", Additive::AVERAGE}, {"min", Additive::MIN},
        {"max", Additive::MAX},          {"bool_and", Additive::MIN}, {"bool_or", Additive::MAX}};
    const auto &call = value->Cast<BoundAggregateExpression>();
    const auto found = FUNCTIONS.find(call.function.name);
    if (found == FUNCTIONS.end() || call.IsDistinct() || call.order_bys || call.children.size() > 1) {
        return std::nullopt;
    }
    if (found->second == Additive::COUNT) {
        return Additive::COUNT;
    }
    const auto &type = call.children[0]->return_type;
    const bool fits = found->second == Additive::MIN || found->second == Additive::MAX
                          ? !type.IsNested() && !HasCollation(type) && type.id() != LogicalTypeId::INTERVAL &&
                                type == call.return_type
                          : type.IsNumeric();
    return fits ? std::optional(found->second) : std::nullopt;
}

Expr ArgumentOf(const Expr &value) {
    const auto &call = value->Cast<BoundAggregateExpression>();
    const auto argument = call.children.empty() ? Integer(1) : Share(call.children[0]->Copy());
    return call.filter ? Case(Share(call.filter->Copy()), argument, Null(argument->return_type)) : argument;
}

Expr Average(duckdb::ClientContext &context, const Expr &sum, const Expr &count, const LogicalType &averaged) {
    if (sum->return_type.IsFloating()) {
        return Call(context, "/", {sum, count});
    }
    const bool is_short = averaged.InternalType() == duckdb::PhysicalType::INT16;
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
    for (const auto &argument : {sum, count, Constant(duckdb::Value::BOOLEAN(is_short))}) {
        arguments.push_back(argument->Copy());
    }
    return std::make_shared<duckdb::BoundFunctionExpression>(LogicalType::DOUBLE, AverageFunction(),
                                                             std::move(arguments), nullptr);
}

void RegisterAverageFunction(duckdb::ExtensionLoader &loader) {
    loader.RegisterFunction(AverageFunction());
}

} // namespace stoker::incremental
