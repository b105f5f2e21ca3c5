#pragma once

#include "executor/cache/blocks.hpp"

#include <optional>
#include <span>

namespace stoker {

//! A Parquet file ends with its footer's length and four letters.
inline constexpr size_t PARQUET_TRAILER_BYTES = 8;

//! Where a Parquet file keeps each column of each row group.
struct ParquetLayout {
    size_t columns = 0;
    //! Row group by row group, in ascending order of offset.
    std::vector<ByteRange> chunks;

    [[nodiscard]] size_t RowGroups() const { return chunks.size() / columns; }
};

//! Nothing if these are not the last bytes of a Parquet file whose footer is in the clear.
std::optional<uint32_t> ParquetFooterLength(std::span<const std::byte, PARQUET_TRAILER_BYTES> trailer);

//! Takes any bytes. Nothing if they are not a footer, or if the file has no chunks or keeps them in another order.
std::optional<ParquetLayout> ParseParquetLayout(std::span<const std::byte> footer);

} // namespace stoker
