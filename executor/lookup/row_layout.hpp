#pragma once

#include <duckdb/common/types/data_chunk.hpp>

#include <functional>
#include <span>
#include <vector>

namespace stoker {

//! The first byte of a stored row.
using RowPointer = const uint8_t *;

//! How rows are stored: at a fixed width, so that a probe finds one by its position and reads one or two cache lines.
//!
//! A value is a byte that is zero for NULL, then DuckDB's own bytes for it. A struct's fields follow in place. Long
//! strings and the elements of lists lie elsewhere, behind plain pointers.
class RowLayout {
public:
    //! Gives zeroed bytes that last as long as the rows do.
    using Allocate = std::function<uint8_t *(size_t size_bytes)>;

    explicit RowLayout(const duckdb::vector<duckdb::LogicalType> &types);

    [[nodiscard]] size_t Width() const { return row.width; }
    //! A row whose every value is NULL.
    [[nodiscard]] RowPointer NullRow() const { return null_row.data(); }

    //! Writes the chunk's first columns to consecutive rows, which must be zeroed. It flattens the chunk.
    void Write(duckdb::DataChunk &chunk, uint8_t *rows, const Allocate &allocate) const;
    //! Copies one column of the rows to an empty flat vector, which then does not depend on them.
    void Read(std::span<const RowPointer> rows, size_t column, duckdb::Vector &result) const;

    //! The place of one value in its row, or in its list's element.
    struct Slot {
        size_t offset = 0;
        size_t width = 0;
        //! A struct's fields, or a list's element.
        std::vector<Slot> children;
    };

private:
    Slot row;
    std::vector<uint8_t> null_row;
};

} // namespace stoker
