#include "executor/views/incremental/stored_types.hpp"

#include "executor/views/incremental/unmaintainable.hpp"

#include <fmt/format.h>

namespace stoker::incremental {

using duckdb::LogicalType;

LogicalType StoredType(const LogicalType &type) {
    using enum duckdb::LogicalTypeId;
    switch (type.id()) {
    case BOOLEAN:
    case TINYINT:
    case SMALLINT:
    case INTEGER:
    case BIGINT:
    case UTINYINT:
    case USMALLINT:
    case UINTEGER:
    case UBIGINT:
    case FLOAT:
    case DOUBLE:
    case DECIMAL:
    case DATE:
    case TIME:
    case TIMESTAMP:
    case TIMESTAMP_TZ:
    case TIMESTAMP_SEC:
    case TIMESTAMP_MS:
    case TIMESTAMP_NS:
    case UUID:
    case BLOB:
        return type;
    case SQLNULL:
        return LogicalType::INTEGER;
    case HUGEINT:
    case UHUGEINT:
        return LogicalType::DECIMAL(38, 0);
    case VARCHAR:
    case ENUM:
    case INTERVAL:
    case TIME_TZ:
    case TIME_NS:
    case BIT:
    case BIGNUM:
        return LogicalType::VARCHAR;
    case LIST:
        return LogicalType::LIST(StoredType(duckdb::ListType::GetChildType(type)));
    case ARRAY:
        return LogicalType::LIST(StoredType(duckdb::ArrayType::GetChildType(type)));
    case MAP:
        return LogicalType::MAP(StoredType(duckdb::MapType::KeyType(type)),
                                StoredType(duckdb::MapType::ValueType(type)));
    case STRUCT: {
        duckdb::child_list_t<LogicalType> fields;
        for (const auto &[name, field] : duckdb::StructType::GetChildTypes(type)) {
            fields.emplace_back(name.empty() ? fmt::format("f{}", fields.size()) : name, StoredType(field));
        }
        return LogicalType::STRUCT(std::move(fields));
    }
    default:
        throw Unmaintainable(fmt::format("its state would hold values of type {}", type.ToString()));
    }
}

} // namespace stoker::incremental
