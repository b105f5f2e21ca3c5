#pragma once

#include "executor/lookup/index/region.hpp"
#include "executor/lookup/row_layout.hpp"

#include <functional>
#include <vector>

namespace stoker {

//! A lookup file: the rows of one data file, uncompressed and in the same order. Immutable once it is full.
class RowFile {
public:
    using MakeRegion = std::function<Region(size_t size_bytes)>;

    RowFile(size_t row_count, const RowLayout &layout, const MakeRegion &make_region);

    //! Throws if that is more rows than there is room for, as when a file was overwritten behind the lake's back.
    void Append(duckdb::DataChunk &chunk, const RowLayout &layout, const MakeRegion &make_region);

    //! Throws if fewer rows came than were expected.
    void RequireFull() const;
    [[nodiscard]] uint64_t SizeBytes() const { return regions.front().Size() + overflow_bytes; }
    //! The others follow at the layout's width.
    [[nodiscard]] RowPointer FirstRow() const { return regions.front().As<uint8_t>(); }

private:
    uint8_t *AllocateOverflow(size_t size_bytes, const MakeRegion &make_region);

    const size_t row_count;
    size_t appended = 0;
    //! The rows, then their long strings and lists.
    std::vector<Region> regions;
    std::span<uint8_t> free_overflow;
    size_t overflow_bytes = 0;
};

} // namespace stoker
