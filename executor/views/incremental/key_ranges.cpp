#include "executor/views/incremental/key_ranges.hpp"

#include "common/covering_ranges.hpp"

namespace stoker::incremental {

namespace {

constexpr size_t MAX_RANGES = 8;
//! The keys are sorted outside DuckDB's memory limit.
constexpr int64_t MAX_KEYS = 1 << 20;

bool IsCounted(const duckdb::LogicalType &type) {
    using enum duckdb::LogicalTypeId;
    const auto id = type.id();
    return id == INTEGER || id == BIGINT || id == DATE || id == TIMESTAMP || id == TIMESTAMP_TZ;
}

bool IsNarrow(const duckdb::LogicalType &type) {
    return type.InternalType() == duckdb::PhysicalType::INT32;
}

duckdb::Value ValueOf(int64_t number, const duckdb::LogicalType &type) {
    auto value = IsNarrow(type)
                     ? duckdb::Value::INTEGER(static_cast<int32_t>(std::clamp<int64_t>(number, INT32_MIN, INT32_MAX)))
                     : duckdb::Value::BIGINT(number);
    value.Reinterpret(type);
    return value;
}

} // namespace

bool HasNull(const Relation &materialized, const Column &column) {
    bool found = false;
    VisitColumn(materialized, column, [&](duckdb::Vector &values, duckdb::idx_t count) {
        found = found || !duckdb::FlatVector::Validity(values).CheckAllValid(count);
    });
    return found;
}

std::vector<ValueRange> RangesOf(const Relation &materialized, const Column &column, const duckdb::LogicalType &type) {
    if (!IsCounted(column.type) || !IsCounted(type) || RowCount(materialized) > MAX_KEYS ||
        HasNull(materialized, column)) {
        return {};
    }
    std::vector<int64_t> keys;
    VisitColumn(materialized, column, [&](duckdb::Vector &values, duckdb::idx_t count) {
        if (IsNarrow(column.type)) {
            std::copy_n(duckdb::FlatVector::GetData<int32_t>(values), count, std::back_inserter(keys));
        } else {
            std::copy_n(duckdb::FlatVector::GetData<int64_t>(values), count, std::back_inserter(keys));
        }
    });
    std::ranges::sort(keys);
    std::vector<Interval> points;
    points.reserve(keys.size());
    for (const auto key : keys) {
        points.push_back({key, key});
    }
    const auto covering = CoveringRanges(points, MAX_RANGES, 1024);
    std::vector<ValueRange> ranges;
    ranges.reserve(covering.size());
    for (const auto &[first, last] : covering) {
        ranges.emplace_back(ValueOf(first, type), ValueOf(last, type));
    }
    return ranges.size() > 1 ? ranges : std::vector<ValueRange>();
}

} // namespace stoker::incremental
