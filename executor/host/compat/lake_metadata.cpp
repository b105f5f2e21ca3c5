#include "executor/host/compat/lake_metadata.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

namespace stoker {

std::string LakeMetadata::Table(std::string_view name) const {
    const auto in_schema = fmt::format("{}.{}", QuoteName(schema), QuoteName(name));
    return kind == MetadataKind::DUCKDB ? fmt::format("{}.{}", QuoteName(database), in_schema) : in_schema;
}

std::string LakeMetadata::Query(std::string_view select) const {
    if (kind == MetadataKind::DUCKDB) {
        return std::string(select);
    }
    return fmt::format("SELECT * FROM system.main.{}({}, {})", QueryFunction(), QuoteString(database),
                       QuoteString(select));
}

std::string LakeMetadata::QueryFunction() const {
    return kind == MetadataKind::SQLITE     ? "sqlite_query"
           : kind == MetadataKind::POSTGRES ? "postgres_query"
                                            : "quack_query_by_name";
}

} // namespace stoker
