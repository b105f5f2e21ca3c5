#include "executor/views/incremental/runner.hpp"

#include "common/invariant.hpp"

namespace stoker::incremental {

Relation Runner::Materialize(const Relation &relation) {
    if (relation->As<Buffer>()) {
        return relation;
    }
    return IsEmpty(relation) ? Empty(relation->columns) : Buffered(Run(relation), relation->columns);
}

Relation Buffered(std::shared_ptr<duckdb::ColumnDataCollection> rows, Columns columns) {
    return rows->Count() == 0 ? Empty(std::move(columns)) : Make(Buffer{std::move(rows), std::move(columns)});
}

int64_t RowCount(const Relation &materialized) {
    const auto *buffer = materialized->As<Buffer>();
    STOKER_CHECK(buffer || IsEmpty(materialized));
    return buffer ? static_cast<int64_t>(buffer->rows->Count()) : 0;
}

void VisitColumn(const Relation &materialized, const Column &column,
                 const std::function<void(duckdb::Vector &values, duckdb::idx_t count)> &visit) {
    if (RowCount(materialized) == 0) {
        return;
    }
    STOKER_CHECK(Has(materialized->columns, column));
    const duckdb::column_t place = std::ranges::find(materialized->columns, column) - materialized->columns.begin();
    for (auto &chunk : materialized->As<Buffer>()->rows->Chunks({place})) {
        chunk.Flatten();
        visit(chunk.data[0], chunk.size());
    }
}

} // namespace stoker::incremental
