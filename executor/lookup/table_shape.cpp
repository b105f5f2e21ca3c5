#include "executor/lookup/table_shape.hpp"

#include "catalog/lookup/lookup_index_definition.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <fmt/ranges.h>

#include <numeric>

namespace stoker {

IndexColumns::IndexColumns(const duckdb::TableCatalogEntry &table, const LookupIndexDefinition &index)
    : picks_rows(index.name.empty()) {
    if (picks_rows && table.ColumnExists("rowid")) {
        throw SqlError("{} has a column named rowid, which hides the row id that orders a key's rows. Rename it",
                       index.table.Display());
    }
    const auto find = [&](const std::string &name, std::string_view role) {
        const bool exists = table.ColumnExists(name);
        if (!exists || table.GetColumn(name).Type().IsNested()) {
            throw SqlError("the {0} \"{1}\" of {2} {3}. Run CREATE OR REPLACE LOOKUP INDEX {4}ON {2} (key, ...)", role,
                           name, index.table.Display(), exists ? "now has a nested type" : "is gone",
                           picks_rows ? "" : QuoteNameIfNeeded(index.name) + " ");
        }
        return table.GetColumn(name).Logical().index;
    };
    for (const auto &name : index.key_columns) {
        key.push_back(find(name, "key column"));
    }
    if (index.sequence_field) {
        sequence = find(*index.sequence_field, "sequence.field");
    }
}

TableShape::TableShape(StoredColumns stored, IndexColumns columns)
    : IndexColumns(std::move(columns)), StoredColumns(std::move(stored)), layout(types) {}

duckdb::vector<duckdb::column_t> TableShape::AllColumns() const {
    duckdb::vector<duckdb::column_t> columns(types.size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

duckdb::vector<duckdb::LogicalType> TableShape::KeyTypes() const {
    duckdb::vector<duckdb::LogicalType> key_types;
    for (const auto column : key) {
        key_types.push_back(types[column]);
    }
    return key_types;
}

std::string TableShape::DescribeKey() const {
    return fmt::format("columns {}, row ids {}, sequence {}", fmt::join(key, " "), picks_rows, sequence.has_value());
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
