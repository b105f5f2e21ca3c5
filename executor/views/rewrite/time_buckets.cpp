#include "executor/views/rewrite/time_buckets.hpp"

#include "common/sql_text.hpp"
#include "executor/host/session.hpp"

#include <duckdb/common/types/interval.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

namespace stoker::rewrite {
namespace {

using duckdb::Interval;
using duckdb::LogicalTypeId;
using duckdb::Value;

constexpr int64_t DAY = Interval::MICROS_PER_DAY;

struct Unit {
    Period period;
    //! Whether date_trunc takes it. The others only name a part of a date.
    bool truncates = false;
};

std::optional<Unit> UnitNamed(const std::string &name) {
    static const std::map<std::string, Unit> UNITS = {{"year", {{12, 0}, true}},
                                                      {"quarter", {{3, 0}, true}},
                                                      {"month", {{1, 0}, true}},
                                                      {"week", {{0, Interval::MICROS_PER_WEEK}, true}},
                                                      {"day", {{0, DAY}, true}},
                                                      {"hour", {{0, Interval::MICROS_PER_HOUR}, true}},
                                                      {"minute", {{0, Interval::MICROS_PER_MINUTE}, true}},
                                                      {"second", {{0, Interval::MICROS_PER_SEC}, true}},
                                                      {"monthname", {{1, 0}}},
                                                      {"isoyear", {{0, Interval::MICROS_PER_WEEK}}},
                                                      {"yearweek", {{0, Interval::MICROS_PER_WEEK}}},
                                                      {"dayname", {{0, DAY}}},
                                                      {"dayofmonth", {{0, DAY}}},
                                                      {"dayofweek", {{0, DAY}}},
                                                      {"dayofyear", {{0, DAY}}},
                                                      {"dow", {{0, DAY}}},
                                                      {"doy", {{0, DAY}}},
                                                      {"isodow", {{0, DAY}}}};
    const auto found = UNITS.find(FoldCase(name));
    return found == UNITS.end() ? std::nullopt : std::optional(found->second);
}

//! time_bucket counts from a midnight that is a Monday, and its months from a January.
std::optional<Period> PeriodOfWidth(const duckdb::interval_t &width) {
    if (width.months == 0) {
        const auto micros = Interval::GetMicro(width);
        return micros > 0 ? std::optional(Period{0, micros}) : std::nullopt;
    }
    const bool is_even = width.days == 0 && width.micros == 0 && width.months > 0 && 12 % width.months == 0;
    return is_even ? std::optional(Period{width.months, 0}) : std::nullopt;
}

std::optional<PeriodFunction> OfCall(duckdb::ClientContext &context, const Expr &expression) {
    const auto &call = expression->Cast<duckdb::BoundFunctionExpression>();
    const auto &name = call.function.name;
    if (call.children.empty() || call.children.size() > 2) {
        return std::nullopt;
    }
    const Expr time(expression, call.children.back().get());
    const bool truncates = name == "date_trunc" || name == "datetrunc";
    std::optional<Unit> unit;
    if (call.children.size() == 1) {
        unit = UnitNamed(name);
    } else if (const auto first = ValueOf(context, *call.children[0]); !first || first->IsNull()) {
        return std::nullopt;
    } else if (name == "time_bucket") {
        const auto period = PeriodOfWidth(first->GetValue<duckdb::interval_t>());
        return period ? std::optional(PeriodFunction{expression, time, *period, true}) : std::nullopt;
    } else if (truncates || name == "date_part" || name == "datepart") {
        unit = UnitNamed(first->ToString());
    }
    const bool is_known = unit && (unit->truncates || !truncates);
    return is_known ? std::optional(PeriodFunction{expression, time, unit->period, truncates}) : std::nullopt;
}

//! Clocks have been moved by parts of an hour at midnight, and time_bucket does not follow the session's zone.
bool IsSafeInZone(duckdb::ClientContext &context, const PeriodFunction &function) {
    if (function.time->return_type.id() != LogicalTypeId::TIMESTAMP_TZ) {
        return true;
    }
    const auto session = ReadSession(context);
    const bool is_time_bucket = function.call->GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION &&
                                function.call->Cast<duckdb::BoundFunctionExpression>().function.name == "time_bucket";
    const bool is_utc = session.time_zone == "UTC" || session.time_zone == "Etc/UTC";
    return !session.settings.contains("Calendar") && (is_utc || (!is_time_bucket && function.period.micros % DAY == 0));
}

Expr CastInSession(duckdb::ClientContext &context, const Expr &value, const duckdb::LogicalType &type) {
    return Share(duckdb::BoundCastExpression::AddCastToType(context, value->Copy(), type));
}

//! The time that is `steps` of its type's smallest unit later.
Value Moved(const Value &time, int steps) {
    if (time.type().id() == LogicalTypeId::DATE) {
        return Value::DATE(time.GetValueUnsafe<duckdb::date_t>() + steps);
    }
    auto moved = Value::TIMESTAMP(duckdb::timestamp_t(time.GetValueUnsafe<int64_t>() + steps));
    moved.Reinterpret(time.type());
    return moved;
}

bool IsFinite(const Value &time) {
    return time.type().id() == LogicalTypeId::DATE
               ? Value::IsFinite(time.GetValueUnsafe<duckdb::date_t>())
               : Value::IsFinite(duckdb::timestamp_t(time.GetValueUnsafe<int64_t>()));
}

} // namespace

Expr PeriodFunction::At(duckdb::ClientContext &context, const Expr &other_time) const {
    auto copy = call->Copy();
    duckdb::unique_ptr<duckdb::Expression> *last = nullptr;
    duckdb::ExpressionIterator::EnumerateChildren(
        *copy, [&](duckdb::unique_ptr<duckdb::Expression> &child) { last = &child; });
    *last = CastInSession(context, other_time, time->return_type)->Copy();
    return Share(std::move(copy));
}

std::optional<PeriodFunction> AsPeriodFunction(duckdb::ClientContext &context, const Expr &expression) {
    std::optional<PeriodFunction> function;
    if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
        function = OfCall(context, expression);
    } else if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST &&
               expression->return_type.id() == LogicalTypeId::DATE) {
        function = {
            expression, Expr(expression, expression->Cast<duckdb::BoundCastExpression>().child.get()), {0, DAY}, true};
    }
    const auto type = function ? function->time->return_type.id() : LogicalTypeId::INVALID;
    const bool is_time =
        type == LogicalTypeId::DATE || type == LogicalTypeId::TIMESTAMP || type == LogicalTypeId::TIMESTAMP_TZ;
    return is_time && IsSafeInZone(context, *function) ? function : std::nullopt;
}

bool Nests(const PeriodFunction &bucket, const PeriodFunction &function) {
    const auto &[months, micros] = bucket.period;
    if (months > 0) {
        return function.period.months > 0 && function.period.months % months == 0;
    }
    return function.period.months > 0 ? DAY % micros == 0 : function.period.micros % micros == 0;
}

bool KeepsBucketsWhole(duckdb::ClientContext &context, const PeriodFunction &bucket, duckdb::ExpressionType comparison,
                       const Value &bound) {
    using enum duckdb::ExpressionType;
    const bool cuts_before = comparison == COMPARE_GREATERTHANOREQUALTO || comparison == COMPARE_LESSTHAN;
    const bool cuts_after = comparison == COMPARE_GREATERTHAN || comparison == COMPARE_LESSTHANOREQUALTO;
    if ((!cuts_before && !cuts_after) || bound.IsNull() || !IsFinite(bound)) {
        return false;
    }
    const auto start_of = [&](const Value &time) {
        return ValueOf(context, *CastInSession(context, bucket.At(context, Constant(time)), bound.type()));
    };
    const auto cut = Moved(bound, cuts_after ? 1 : 0);
    const auto before = start_of(Moved(cut, -1));
    const auto after = start_of(cut);
    return before && after && *before < cut && *after == cut;
}

} // namespace stoker::rewrite
