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

std::string LakeMetadata::Write(std::string_view statement) const {
    if (kind != MetadataKind::POSTGRES) {
        return Query(statement);
    }
    return fmt::format("CALL system.main.postgres_execute({}, {})", QuoteString(database), QuoteString(statement));
}

std::string LakeMetadata::SearchFor(std::string_view table) const {
    const auto *search = kind == MetadataKind::SQLITE ? "SELECT name FROM sqlite_master WHERE name = {1}"
                         : kind == MetadataKind::POSTGRES
                             ? "SELECT 1 AS found FROM pg_catalog.pg_tables WHERE schemaname = {0} AND tablename = {1}"
                             : "SELECT 1 AS found FROM duckdb_tables() WHERE database_name = current_database() "
                               "AND schema_name = {0} AND table_name = {1}";
    return fmt::format(fmt::runtime(search), QuoteString(schema), QuoteString(table));
}

std::string LakeMetadata::QueryFunction() const {
    return kind == MetadataKind::SQLITE     ? "sqlite_query"
           : kind == MetadataKind::POSTGRES ? "postgres_query"
                                            : "quack_query_by_name";
}

} // namespace stoker
