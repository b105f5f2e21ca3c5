#include "executor/cache/block_file.hpp"

#include <boost/scope/scope_fail.hpp>
#include <xxhash.h>

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstring>

namespace stoker {
namespace {

constexpr std::array<char, 8> MAGIC{'S', 'T', 'O', 'K', 'B', 'L', 'K', '2'};
constexpr uint64_t MAX_PATH_BYTES = 8192;
constexpr std::chrono::duration<double> HEAT_HALF_LIFE = std::chrono::hours(1);

struct Header {
    std::array<char, 8> magic = MAGIC;
    uint64_t size_bytes = 0;
    uint64_t identity = 0;
    uint64_t path_bytes = 0;
    uint64_t checksum = 0;
    double heat = 0;
    uint64_t lake_mark = 0;

    [[nodiscard]] uint64_t Checksum(std::string_view path) const {
        return XXH3_64bits_withSeed(path.data(), path.size(), XXH3_64bits(this, offsetof(Header, checksum)));
    }
    [[nodiscard]] FileShape Shape() const { return {size_bytes, sizeof(Header) + (path_bytes + 7) / 8 * 8}; }
};

uint64_t IdentityOf(const FileKey &key) {
    const auto path = WithoutSignature(key.path);
    const auto seed = XXH3_64bits_withSeed(path.data(), path.size(), key.size_bytes);
    return XXH3_64bits_withSeed(key.version.data(), key.version.size(), seed);
}

//! Empty if the path may hold a credential, as any part of a web address may.
std::string StoredPath(const FileKey &key) {
    auto path = WithoutSignature(key.path);
    const auto host = std::min(path.find("://"), path.size());
    const auto user = std::string_view(path).substr(host, path.find('@') == path.npos ? 0 : path.find('@') - host);
    const bool is_safe = path.find('?') == path.npos && std::ranges::count(user, ':') <= 1 &&
                         (key.version.empty() || !path.starts_with("http"));
    return is_safe && path.size() <= MAX_PATH_BYTES ? path : "";
}

} // namespace

BlockFile::BlockFile(DiskFile disk, FileShape shape, uint64_t identity, std::string stored_path)
    : disk(std::move(disk)), shape(shape), identity(identity), stored_path(std::move(stored_path)) {}

std::shared_ptr<BlockFile> BlockFile::Open(const std::filesystem::path &path) {
    auto disk = DiskFile::Open(path);
    Header header;
    if (!disk || disk->ReadAt(0, BytesIn(header)) != sizeof(header) || header.magic != MAGIC ||
        header.path_bytes > MAX_PATH_BYTES) {
        return nullptr;
    }
    std::string stored_path(header.path_bytes, '\0');
    disk->ReadAt(sizeof(header), std::as_writable_bytes(std::span(stored_path)));
    if (header.checksum != header.Checksum(stored_path)) {
        return nullptr;
    }
    return std::shared_ptr<BlockFile>(
        new BlockFile(std::move(*disk), header.Shape(), header.identity, std::move(stored_path)));
}

std::shared_ptr<BlockFile> BlockFile::Create(const std::filesystem::path &path, const FileKey &key) {
    auto stored_path = StoredPath(key);
    Header header{.size_bytes = key.size_bytes, .identity = IdentityOf(key), .path_bytes = stored_path.size()};
    header.checksum = header.Checksum(stored_path);
    const auto start = std::string(reinterpret_cast<const char *>(&header), sizeof(header)) + stored_path;
    auto disk = DiskFile::Create(path);
    const boost::scope::scope_fail clean_up([&] { unlink(path.c_str()); });
    disk.WriteAt(0, std::as_bytes(std::span(start)));
    return std::shared_ptr<BlockFile>(
        new BlockFile(std::move(disk), header.Shape(), header.identity, std::move(stored_path)));
}

bool BlockFile::IsOfOtherFormat(const std::filesystem::path &path) {
    const auto disk = DiskFile::Open(path);
    auto magic = MAGIC;
    return disk && disk->ReadAt(0, BytesIn(magic)) == magic.size() && magic != MAGIC &&
           std::equal(MAGIC.begin(), MAGIC.end() - 1, magic.begin()) && magic.back() >= '0' && magic.back() <= '9';
}

FileShape BlockFile::ShapeOf(const FileKey &key) {
    return Header{.size_bytes = key.size_bytes, .path_bytes = StoredPath(key).size()}.Shape();
}

bool BlockFile::Holds(const FileKey &key) const {
    return shape.size_bytes == key.size_bytes && (key.version == FileKey::ANY_VERSION || identity == IdentityOf(key));
}

std::optional<FileKey> BlockFile::StoredKey() const {
    if (stored_path.empty()) {
        return std::nullopt;
    }
    const FileKey named{stored_path, shape.size_bytes};
    return Holds(named) ? named : FileKey{stored_path, shape.size_bytes, FileKey::ANY_VERSION};
}

BlockSet BlockFile::Present(BlockRange blocks) const {
    const auto checksums = ReadChecksums(blocks);
    const auto length = static_cast<uint64_t>(disk.Status().st_size);
    const auto content_length = length - std::min(length, shape.BlockOffset(0));
    const auto first_cut_block = content_length >= shape.size_bytes ? blocks.end : content_length / BLOCK_BYTES;
    BlockSet present(blocks.Size());
    for (auto block = blocks.begin; block < std::min(blocks.end, first_cut_block); ++block) {
        present[block - blocks.begin] = checksums[block - blocks.begin] != 0;
    }
    return present;
}

BlockFile::Verdict BlockFile::Read(BlockRange blocks, std::span<std::byte> out) const {
    // Few enough to be verified while they are still in the processor's cache.
    constexpr uint64_t BLOCKS_AT_ONCE = 16;
    const auto checksums = ReadChecksums(blocks);
    const auto part_of = [&](uint64_t begin, uint64_t end) {
        return out.subspan(begin * BLOCK_BYTES, shape.BytesOf({blocks.begin + begin, blocks.begin + end}).Size());
    };
    Verdict verdict{BlockSet(blocks.Size()), BlockSet(blocks.Size())};
    for (uint64_t next = 0; next < blocks.Size();) {
        if (checksums[next] == 0) {
            verdict.unread.set(next++);
            continue;
        }
        auto end = next + 1;
        while (end < std::min(blocks.Size(), next + BLOCKS_AT_ONCE) && checksums[end] != 0) {
            ++end;
        }
        disk.ReadAt(shape.BlockOffset(blocks.begin + next), part_of(next, end));
        for (; next < end; ++next) {
            const auto block = blocks.begin + next;
            if (Checksum(block, part_of(next, next + 1)) != checksums[next]) {
                verdict.unread.set(next);
                // A block that was evicted during the read has lost its checksum by now.
                verdict.damaged[next] = ReadChecksums({block, block + 1})[0] != 0;
            }
        }
    }
    return verdict;
}

void BlockFile::Write(BlockRange blocks, std::span<const std::byte> bytes) const {
    std::vector<uint64_t> checksums;
    checksums.reserve(blocks.Size());
    for (auto block = blocks.begin; block < blocks.end; ++block) {
        const auto size_bytes = shape.BytesOf({block, block + 1}).Size();
        checksums.push_back(Checksum(block, bytes.subspan((block - blocks.begin) * BLOCK_BYTES, size_bytes)));
    }
    disk.WriteAt(shape.BlockOffset(blocks.begin), bytes);
    disk.WriteAt(shape.SlotOffset(blocks.begin), std::as_bytes(std::span(checksums)));
}

void BlockFile::Forget(BlockRange blocks) const {
    const std::vector<uint64_t> zeros(blocks.Size());
    disk.WriteAt(shape.SlotOffset(blocks.begin), std::as_bytes(std::span(zeros)));
}

void BlockFile::Erase(BlockRange blocks) const {
    Forget(blocks);
    disk.PunchHole(shape.BlockOffset(blocks.begin), blocks.Size() * BLOCK_BYTES);
}

double BlockFile::Heat() const {
    double heat = 0;
    disk.ReadAt(offsetof(Header, heat), BytesIn(heat));
    return std::isfinite(heat) ? heat : 0;
}

void BlockFile::RecordQuery(std::chrono::system_clock::time_point now) const {
    // Heat is log2 of the sum of 2^(time in half-lives) over all queries, so it decays without being rewritten.
    const auto old_heat = Heat();
    const auto one_query = now.time_since_epoch() / HEAT_HALF_LIFE;
    auto heat = std::max(old_heat, one_query) + std::log2(1 + std::exp2(-std::abs(old_heat - one_query)));
    disk.WriteAt(offsetof(Header, heat), BytesIn(heat));
}

uint64_t BlockFile::LakeMark() const {
    uint64_t mark = 0;
    disk.ReadAt(offsetof(Header, lake_mark), BytesIn(mark));
    return mark;
}

void BlockFile::SetLakeMark(uint64_t mark) const {
    if (mark != LakeMark()) {
        disk.WriteAt(offsetof(Header, lake_mark), BytesIn(mark));
    }
}

std::vector<uint64_t> BlockFile::ReadChecksums(BlockRange blocks) const {
    std::vector<uint64_t> checksums(blocks.Size());
    disk.ReadAt(shape.SlotOffset(blocks.begin), std::as_writable_bytes(std::span(checksums)));
    return checksums;
}

uint64_t BlockFile::Checksum(uint64_t block, std::span<const std::byte> bytes) const {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), identity + block) | 1U;
}

} // namespace stoker
