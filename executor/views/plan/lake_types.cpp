#include "executor/views/plan/lake_types.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <duckdb/common/type_visitor.hpp>

namespace stoker {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

bool IsHugeInteger(const LogicalType &type) {
    return type.id() == LogicalTypeId::HUGEINT || type.id() == LogicalTypeId::UHUGEINT;
}

//! What to cast to, for a type that a lake refuses or whose values its files would change. Else null.
const char *LakeAlternative(const LogicalType &type) {
    switch (type.id()) {
    case LogicalTypeId::INTERVAL:
        return "a number, with epoch_us(), or VARCHAR";
    case LogicalTypeId::ARRAY:
        return "a list";
    case LogicalTypeId::STRUCT:
        return duckdb::StructType::IsUnnamed(type) ? "a struct with named fields" : nullptr;
    case LogicalTypeId::VARCHAR:
        return duckdb::StringType::GetCollation(type).empty() ? nullptr : "VARCHAR without a collation";
    case LogicalTypeId::VARIANT:
        return "JSON";
    case LogicalTypeId::TIME_NS:
    case LogicalTypeId::TIME_TZ:
    case LogicalTypeId::ENUM:
    case LogicalTypeId::UNION:
    case LogicalTypeId::BIT:
    case LogicalTypeId::BIGNUM:
        return "VARCHAR";
    default:
        return nullptr;
    }
}

} // namespace

LogicalType TypeInLake(const std::string &column, const LogicalType &type) {
    duckdb::TypeVisitor::Contains(type, [&](const LogicalType &part) {
        if (const auto *alternative = LakeAlternative(part)) {
            throw SqlError("column {} is of type {}, which a lake cannot hold exactly. Make it {}", QuoteName(column),
                           type.ToString(), alternative);
        }
        return false;
    });
    // A lake's files would hold these as DOUBLE.
    return duckdb::TypeVisitor::VisitReplace(
        type, [](const LogicalType &part) { return IsHugeInteger(part) ? LogicalType::DECIMAL(38, 0) : part; });
}

bool HoldsHugeInteger(const LogicalType &type) {
    return duckdb::TypeVisitor::Contains(type, IsHugeInteger);
}

} // namespace stoker
