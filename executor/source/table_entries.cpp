#include "executor/source/table_entries.hpp"

#include "common/sql_text.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "parser/scanner.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <algorithm>

namespace stoker {

duckdb::optional_ptr<duckdb::CatalogEntry> FindEntry(duckdb::ClientContext &context, const TableRef &table) {
    if (table.IsGlob()) {
        return nullptr;
    }
    auto schema = duckdb::Catalog::GetCatalog(context, table.database)
                      .GetSchema(context, table.schema, duckdb::OnEntryNotFound::RETURN_NULL);
    return schema
               ? schema->GetEntry(schema->GetCatalogTransaction(context), duckdb::CatalogType::TABLE_ENTRY, table.name)
               : nullptr;
}

duckdb::optional_ptr<duckdb::TableCatalogEntry> FindTableEntry(duckdb::ClientContext &context, const TableRef &table) {
    auto entry = FindEntry(context, table);
    return entry && entry->type == duckdb::CatalogType::TABLE_ENTRY ? &entry->Cast<duckdb::TableCatalogEntry>()
                                                                    : nullptr;
}

bool IsEntryOf(const duckdb::TableCatalogEntry &entry, const TableRef &table) {
    if (const auto glob = GlobOfTable(entry)) {
        return *glob == table;
    }
    return EqualsIgnoringCase(table.database, entry.ParentCatalog().GetName()) &&
           table.schema == entry.ParentSchema().name && table.name == entry.name;
}

duckdb::TableCatalogEntry *TableOfScan(duckdb::ClientContext &context, const duckdb::LogicalGet &scan) {
    auto table = scan.GetTable();
    return table ? table.get() : FolderTableOf(context, scan);
}

std::optional<TableInfo> DescribeTable(duckdb::ClientContext &context, const TableRef &table) {
    auto entry = FindEntry(context, table);
    if (!entry) {
        return std::nullopt;
    }
    TableInfo info{{table.database_id, table.database, entry->ParentSchema().name, entry->name},
                   entry->type != duckdb::CatalogType::TABLE_ENTRY};
    if (!info.is_view) {
        for (const auto &column : entry->Cast<duckdb::TableCatalogEntry>().GetColumns().Logical()) {
            info.columns.push_back({column.Name(), column.Type().ToString()});
        }
    }
    return info;
}

bool MentionsAny(std::string_view expression, const std::vector<std::string> &columns) {
    Scanner scanner(expression);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        const auto is_named = [&](const std::string &column) { return EqualsIgnoringCase(column, token.Unquoted()); };
        if (token.IsName() && !scanner.Peek().Is('(') && std::ranges::any_of(columns, is_named)) {
            return true;
        }
    }
    return false;
}

} // namespace stoker
