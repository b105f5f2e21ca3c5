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
//! strings and the elements of lists lie further on in the same bytes, at a distance that the value gives.
class RowLayout {
public:
    //! Whether so many bytes, from that one on, may be read.
    using Verify = std::function<bool(const uint8_t *first, size_t size_bytes)>;

    explicit RowLayout(const duckdb::vector<duckdb::LogicalType> &types);

    [[nodiscard]] size_t Width() const { return row.width; }
    //! A row whose every value is NULL.
    [[nodiscard]] RowPointer NullRow() const { return null_row.data(); }

    //! What Write needs for the chunk's long strings and lists. It flattens the chunk.
    [[nodiscard]] size_t OverflowBytes(duckdb::DataChunk &chunk) const;
    //! After OverflowBytes, writes the chunk's first columns to consecutive rows. Both places must be zeroed.
    void Write(duckdb::DataChunk &chunk, uint8_t *rows, uint8_t *overflow) const;
    //! Asks about each part of the row before it reads that part.
    [[nodiscard]] bool IsSound(RowPointer stored, const Verify &verify) const;
    //! Copies one column of the rows to an empty flat vector, which then does not depend on them.
    //! A large value is copied once, however often its row is given.
    void Read(std::span<const RowPointer> rows, size_t column, duckdb::Vector &result) const;

    //! The place of one value in its row, or in its list's element.
    struct Slot {
        size_t offset = 0;
        size_t width = 0;
        duckdb::PhysicalType type = duckdb::PhysicalType::STRUCT;
        //! A struct's fields, or a list's element.
        std::vector<Slot> children;
    };

private:
    Slot row;
    std::vector<uint8_t> null_row;
};

} // namespace stoker
