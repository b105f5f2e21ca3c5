#include "executor/plugin/value_text.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>

namespace stoker {

std::vector<Result::Row> RowsAsText(duckdb::ClientContext &context, duckdb::DataChunk &chunk) {
    std::vector<Result::Row> rows(chunk.size(), Result::Row(chunk.ColumnCount()));
    for (size_t column = 0; column < chunk.ColumnCount(); column++) {
        duckdb::Vector text(duckdb::LogicalType::VARCHAR);
        duckdb::VectorOperations::Cast(context, chunk.data[column], text, chunk.size());
        text.Flatten(chunk.size());
        const auto *values = duckdb::FlatVector::GetData<duckdb::string_t>(text);
        for (size_t row = 0; row < rows.size(); row++) {
            if (!duckdb::FlatVector::IsNull(text, row)) {
                rows[row][column] = values[row].GetString();
            }
        }
    }
    return rows;
}

} // namespace stoker
