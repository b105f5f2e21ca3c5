#include "executor/cache/blocks.hpp"

namespace stoker {
namespace {

constexpr uint64_t PAGE_BYTES = 4096;
constexpr uint64_t DIRECTORY_ENTRY_BYTES = 96;
constexpr uint64_t EXTENT_BYTES = 16;
//! An ext4 inode holds four extents. More need pages of their own.
constexpr uint64_t INLINE_EXTENTS = 4;

uint64_t WholePages(uint64_t size_bytes) {
    return (size_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

} // namespace

std::vector<BlockRange> RunsOf(const BlockSet &blocks, uint64_t first_block) {
    std::vector<BlockRange> runs;
    for (auto bit = blocks.find_first(); bit != BlockSet::npos; bit = blocks.find_next(bit)) {
        const auto block = first_block + bit;
        if (runs.empty() || runs.back().end != block) {
            runs.push_back({block, block});
        }
        ++runs.back().end;
    }
    return runs;
}

std::vector<BlockRange> SplitIntoRequests(const std::vector<BlockRange> &runs, uint64_t max_blocks) {
    std::vector<BlockRange> requests;
    for (const auto run : runs) {
        const auto parts = (run.Size() + max_blocks - 1) / max_blocks;
        for (uint64_t part = 0; part < parts; ++part) {
            requests.push_back({run.begin + run.Size() * part / parts, run.begin + run.Size() * (part + 1) / parts});
        }
    }
    return requests;
}

uint64_t FileShape::BlockOffset(uint64_t block) const {
    return WholePages(SlotOffset(Blocks().end)) + block * BLOCK_BYTES;
}

uint64_t FileShape::ContentBytes(const BlockSet &blocks) const {
    const bool has_last = !blocks.empty() && blocks.test(blocks.size() - 1);
    return blocks.count() * BLOCK_BYTES - (has_last ? blocks.size() * BLOCK_BYTES - size_bytes : 0);
}

uint64_t FileShape::DiskBytes(const BlockSet &blocks) const {
    return WholePages(ContentBytes(blocks));
}

uint64_t FileShape::DiskBytes(BlockRange blocks) const {
    return WholePages(BytesOf(blocks).Size());
}

uint64_t FileShape::OverheadBytes() const {
    const auto extents = Blocks().end + 1;
    return BlockOffset(0) + DIRECTORY_ENTRY_BYTES + (extents > INLINE_EXTENTS ? WholePages(extents * EXTENT_BYTES) : 0);
}

} // namespace stoker
