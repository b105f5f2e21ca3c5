#include "executor/lookup/table_shape.hpp"

#include "catalog/lookup/lookup_index_definition.hpp"
#include "common/sql_error.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include <numeric>

namespace stoker {
namespace {

void DescribeFields(const duckdb::vector<duckdb::MultiFileColumnDefinition> &columns,
                    std::vector<std::string> &fields) {
    for (const auto &column : columns) {
        fields.push_back(fmt::format("{} {} {}", column.identifier.ToString(), column.type.ToString(),
                                     column.default_expression ? column.default_expression->ToString() : ""));
        DescribeFields(column.children, fields);
    }
}

} // namespace

TableShape::TableShape(const duckdb::MultiFileBindData &scan, duckdb::vector<duckdb::column_t> key)
    : types(scan.types), key(std::move(key)), layout(types) {
    DescribeFields(scan.reader_bind.schema, fields);
}

duckdb::vector<duckdb::column_t> TableShape::AllColumns() const {
    duckdb::vector<duckdb::column_t> columns(types.size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

duckdb::vector<duckdb::column_t> FindKeyColumns(const duckdb::TableCatalogEntry &table,
                                                const LookupIndexDefinition &index) {
    if (table.ColumnExists("rowid")) {
        throw SqlError("{} has a column named rowid, which hides the row id that orders a key's rows. Rename it",
                       index.table.Display());
    }
    duckdb::vector<duckdb::column_t> key;
    for (const auto &name : index.key_columns) {
        const bool exists = table.ColumnExists(name);
        if (!exists || table.GetColumn(name).Type().IsNested()) {
            throw SqlError("the key column \"{0}\" of {1} {2}. Run CREATE OR REPLACE LOOKUP INDEX ON {1} (key, ...)",
                           name, index.table.Display(), exists ? "now has a nested type" : "is gone");
        }
        key.push_back(table.GetColumn(name).Logical().index);
    }
    return key;
}

void HashKeys(duckdb::DataChunk &keys, size_t width, duckdb::Vector &hashes) {
    hashes.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
    duckdb::VectorOperations::Hash(keys.data[0], hashes, keys.size());
    for (size_t column = 1; column < width; column++) {
        duckdb::VectorOperations::CombineHash(hashes, keys.data[column], keys.size());
    }
    hashes.Flatten(keys.size());
}

} // namespace stoker
