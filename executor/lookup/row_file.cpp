#include "executor/lookup/row_file.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t MIN_OVERFLOW_BYTES = 16 << 10;

} // namespace

RowFile::RowFile(size_t row_count, const RowLayout &layout, const MakeRegion &make_region)
    : row_count(row_count), regions{make_region(row_count * layout.Width())} {}

void RowFile::Append(duckdb::DataChunk &chunk, const RowLayout &layout, const MakeRegion &make_region) {
    if (chunk.size() > row_count - appended) {
        throw duckdb::IOException("a data file has more rows than when its keys were read");
    }
    layout.Write(chunk, regions.front().As<uint8_t>() + appended * layout.Width(),
                 [&](size_t size_bytes) { return AllocateOverflow(size_bytes, make_region); });
    appended += chunk.size();
}

void RowFile::RequireFull() const {
    if (appended < row_count) {
        throw duckdb::IOException("a data file has fewer rows than when its keys were read");
    }
}

uint8_t *RowFile::AllocateOverflow(size_t size_bytes, const MakeRegion &make_region) {
    if (size_bytes > free_overflow.size()) {
        // Growing by a quarter wastes little of a hard limit, and starting from the rows' size needs few mappings.
        const auto grown = std::max({size_bytes, SizeBytes() / 4, MIN_OVERFLOW_BYTES});
        const auto &region = regions.emplace_back(make_region(grown));
        free_overflow = {region.As<uint8_t>(), region.Size()};
        overflow_bytes += region.Size();
    }
    auto *bytes = free_overflow.data();
    free_overflow = free_overflow.subspan(size_bytes);
    return bytes;
}

} // namespace stoker
