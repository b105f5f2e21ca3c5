#pragma once

#include "executor/lookup/index/region.hpp"
#include "executor/lookup/row_layout.hpp"

namespace stoker {

//! The rows of one data file, uncompressed and in the same order, and then their long strings and lists. Immutable.
class RowFile {
public:
    //! `is_verified` says that this process has just written the bytes.
    RowFile(Region region, bool is_verified) : is_verified(is_verified), region(std::move(region)) {}

    [[nodiscard]] uint64_t SizeBytes() const { return region.SpaceBytes(); }
    [[nodiscard]] const Region &Bytes() const { return region; }
    //! The others follow at the layout's width.
    [[nodiscard]] RowPointer FirstRow() const { return region.As<uint8_t>(); }
    //! Checks the pages of one row. Unless the file is verified, no row may be read before it has passed.
    [[nodiscard]] bool IsSound(RowPointer row, const RowLayout &layout) const;

    const bool is_verified;

private:
    const Region region;
};

class RowWriter {
public:
    //! The draft has the size of that many rows at the layout's width.
    RowWriter(std::unique_ptr<Draft> draft, size_t row_count, const RowLayout &layout);

    //! These throw unless exactly that many rows come, as when a file was overwritten behind the lake's back.
    void Append(duckdb::DataChunk &chunk);
    [[nodiscard]] std::shared_ptr<const RowFile> Finish() &&;

private:
    const std::unique_ptr<Draft> draft;
    const size_t row_count;
    const RowLayout &layout;
    size_t appended = 0;
    size_t overflow_bytes = 0;
    size_t overflow_capacity = 0;
};

} // namespace stoker
