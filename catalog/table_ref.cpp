#include "catalog/table_ref.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stoker {

namespace {

constexpr std::string_view LAKE_PREFIX = "lake:";

} // namespace

std::string TableRef::Key() const {
    return fmt::format("{}.{}.{}", QuoteName(database_id), QuoteName(FoldCase(schema)),
                       QuoteName(IsGlob() ? name : FoldCase(name)));
}

std::string TableRef::Sql() const {
    return fmt::format("{}.{}.{}", QuoteName(database), QuoteName(schema), QuoteName(name));
}

std::string TableRef::Display() const {
    if (IsGlob()) {
        return QuoteString(name);
    }
    return fmt::format("{}.{}.{}", QuoteNameIfNeeded(database), QuoteNameIfNeeded(schema), QuoteNameIfNeeded(name));
}

bool TableRef::IsInLake() const {
    return database_id.starts_with(LAKE_PREFIX);
}

bool TableRef::IsGlob() const {
    return database_id == GLOB_DATABASE_ID;
}

TableRef GlobRef(std::string glob) {
    return {std::string(GLOB_DATABASE_ID), "", "", std::move(glob)};
}

std::string StateIdOf(std::string_view database_id) {
    return std::string(database_id.starts_with(LAKE_PREFIX) ? LakeIdIn(database_id) : database_id);
}

bool IsWithin(const TableRef &table, const TableRef &scope) {
    return table.database_id == scope.database_id &&
           (scope.schema.empty() || EqualsIgnoringCase(table.schema, scope.schema)) &&
           (scope.name.empty() || EqualsIgnoringCase(table.name, scope.name));
}

std::string LakeDatabaseId(std::string_view lake_id) {
    return fmt::format("{}{}", LAKE_PREFIX, lake_id);
}

std::string AliasDatabaseId(std::string_view alias) {
    return "alias:" + FoldCase(alias);
}

std::string_view LakeIdIn(std::string_view database_id) {
    return database_id.starts_with(LAKE_PREFIX) ? database_id.substr(LAKE_PREFIX.size()) : std::string_view();
}

void to_json(nlohmann::json &json, const TableRef &table) {
    json = {{"database_id", table.database_id},
            {"database", table.database},
            {"schema", table.schema},
            {"name", table.name}};
}

void from_json(const nlohmann::json &json, TableRef &table) {
    json.at("database_id").get_to(table.database_id);
    json.at("database").get_to(table.database);
    json.at("schema").get_to(table.schema);
    json.at("name").get_to(table.name);
}

} // namespace stoker
