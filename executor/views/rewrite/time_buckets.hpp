#pragma once

#include "executor/views/rewrite/plan_keys.hpp"

namespace stoker::rewrite {

//! A whole number of months that divides a year, or else a fixed width.
struct Period {
    int32_t months = 0;
    int64_t micros = 0;
};

//! An expression that has one value for all the times of a period, as `year(ts)` or `ts::DATE` has.
struct PeriodFunction {
    //! The same expression of another time, which is cast to the type of `time`.
    [[nodiscard]] Expr At(duckdb::ClientContext &context, const Expr &other_time) const;

    Expr call;
    Expr time;
    Period period;
    //! Whether its value is the start of the period.
    bool is_bucket = false;
};

std::optional<PeriodFunction> AsPeriodFunction(duckdb::ClientContext &context, const Expr &expression);

//! Whether each bucket lies within one period of the function.
bool Nests(const PeriodFunction &bucket, const PeriodFunction &function);

//! Whether `time <comparison> bound` holds for all the times of each bucket, or for none.
bool KeepsBucketsWhole(duckdb::ClientContext &context, const PeriodFunction &bucket, duckdb::ExpressionType comparison,
                       const duckdb::Value &bound);

} // namespace stoker::rewrite
