#pragma once

#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stoker {

//! Small, because a read is rounded out to whole blocks and many column chunks are only tens of kilobytes.
inline constexpr uint64_t BLOCK_BYTES = 16 << 10;
//! Longer downloads are split, which bounds memory and lets the parts run in parallel.
inline constexpr uint64_t MAX_REQUEST_BLOCKS = (4 << 20) / BLOCK_BYTES;

//! Half-open. The tag keeps bytes and blocks from being mixed up.
template <class Unit>
struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t Size() const { return end - begin; }
    [[nodiscard]] bool Empty() const { return begin >= end; }
    [[nodiscard]] Range Within(Range other) const {
        const auto first = std::max(begin, other.begin);
        return {first, std::max(first, std::min(end, other.end))};
    }
    bool operator==(const Range &) const = default;
};

using ByteRange = Range<struct ByteUnit>;
using BlockRange = Range<struct BlockUnit>;
using BlockSet = boost::dynamic_bitset<>;

//! The blocks that hold these bytes.
inline BlockRange BlocksOf(ByteRange bytes) {
    return {bytes.begin / BLOCK_BYTES, (bytes.end + BLOCK_BYTES - 1) / BLOCK_BYTES};
}

//! The runs of set bits, where bit 0 stands for `first_block`.
std::vector<BlockRange> RunsOf(const BlockSet &blocks, uint64_t first_block = 0);
//! The same blocks, in runs of even length that each fit one request.
std::vector<BlockRange> SplitIntoRequests(const std::vector<BlockRange> &runs,
                                          uint64_t max_blocks = MAX_REQUEST_BLOCKS);

//! Where the parts of a cached file lie, and how much disk they take.
struct FileShape {
    uint64_t size_bytes = 0;
    //! The length of the header. The table of checksums follows it.
    uint64_t table_offset = 0;

    [[nodiscard]] BlockRange Blocks() const { return BlocksOf({0, size_bytes}); }
    [[nodiscard]] ByteRange BytesOf(BlockRange blocks) const {
        return ByteRange{blocks.begin * BLOCK_BYTES, blocks.end * BLOCK_BYTES}.Within({0, size_bytes});
    }
    [[nodiscard]] uint64_t SlotOffset(uint64_t block) const { return table_offset + block * sizeof(uint64_t); }
    [[nodiscard]] uint64_t BlockOffset(uint64_t block) const;

    [[nodiscard]] uint64_t ContentBytes(const BlockSet &blocks) const;
    [[nodiscard]] uint64_t DiskBytes(const BlockSet &blocks) const;
    [[nodiscard]] uint64_t DiskBytes(BlockRange blocks) const;
    //! What the file takes beside its blocks, the file system's own records included.
    [[nodiscard]] uint64_t OverheadBytes() const;
};

} // namespace stoker
