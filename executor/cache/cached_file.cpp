#include "executor/cache/cached_file.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/cache/cache_space.hpp"
#include "executor/cache/shared_file.hpp"
#include "executor/storage/helper_threads.hpp"

#include <array>
#include <cstring>

namespace stoker {
namespace {

constexpr size_t THREADS_FOR_A_READ = 8;

std::atomic<uint64_t> next_serial = 1;

//! The last block that this thread read a part of. Parquet's page headers are read a few bytes at a time.
thread_local struct {
    uint64_t serial;
    uint64_t block;
    std::array<std::byte, BLOCK_BYTES> bytes;
} last_block;

void CopyOverlap(ByteRange from_range, std::span<const std::byte> from, ByteRange to_range, std::span<std::byte> to) {
    if (const auto overlap = from_range.Within(to_range); !overlap.Empty()) {
        std::memcpy(&to[overlap.begin - to_range.begin], &from[overlap.begin - from_range.begin], overlap.Size());
    }
}

void Append(std::vector<BlockRange> &runs, BlockRange run) {
    if (!runs.empty() && runs.back().end == run.begin) {
        runs.back().end = run.end;
    } else {
        runs.push_back(run);
    }
}

} // namespace

Download &Download::operator+=(const Download &other) {
    fetched_bytes += other.fetched_bytes;
    stored_bytes += other.stored_bytes;
    refusal = other.refusal == Refusal::NONE ? refusal : other.refusal;
    return *this;
}

CachedFile::CachedFile(BlockCache &cache, const FileKey &key, Admission admission, Fetch fetch,
                       std::shared_ptr<Traffic> traffic)
    : shared(cache.open_files->Open(key)), admission(admission), fetch(std::move(fetch)), traffic(std::move(traffic)),
      serial(next_serial++) {}

CachedFile::~CachedFile() {
    TryOnDisk([&] {
        if (const auto copy = lake_mark == 0 ? nullptr : shared->Copy()) {
            copy->SetLakeMark(lake_mark);
        }
    });
}

const FileKey &CachedFile::Key() const {
    return shared->key;
}

std::vector<BlockRange> CachedFile::Missing(BlockRange blocks) const {
    blocks = blocks.Within(shared->shape.Blocks());
    return RunsOf(~shared->Present(blocks), blocks.begin);
}

bool CachedFile::IsComplete() const {
    return shared->Present(shared->shape.Blocks()).all();
}

bool CachedFile::CanStore() const {
    return shared->space->IsOwner() && !shared->space->IsFailing();
}

void CachedFile::Read(uint64_t offset, std::span<std::byte> out) {
    if (out.empty()) {
        return;
    }
    const ByteRange range{offset, offset + out.size()};
    if (auto missing = ReadCopy(range, out); !missing.empty()) {
        ReadMissing(std::move(missing), range, out);
    }
    CountRead(range);
}

bool CachedFile::Peek(uint64_t offset, std::span<std::byte> out) const {
    return ReadCopy({offset, offset + out.size()}, out).empty();
}

Download CachedFile::Fill(BlockRange blocks) {
    MarkFetched({blocks});
    const auto download = shared->Load(blocks, admission, fetch, nullptr);
    CountDownload(download);
    return download;
}

std::vector<BlockRange> CachedFile::ReadCopy(ByteRange range, std::span<std::byte> out) const {
    std::vector<BlockRange> missing;
    for (auto rest = BlocksOf(range); !rest.Empty();) {
        const auto first = shared->shape.BytesOf({rest.begin, rest.begin + 1});
        if (first.Within(range) == first) {
            const BlockRange whole{rest.begin, range.end == Key().size_bytes ? rest.end : range.end / BLOCK_BYTES};
            const auto part = out.subspan(first.begin - range.begin, shared->shape.BytesOf(whole).Size());
            for (const auto run : shared->ReadCopy(whole, part)) {
                Append(missing, run);
            }
            rest.begin = whole.end;
            continue;
        }
        const BlockRange one{rest.begin, rest.begin + 1};
        const std::span bytes(last_block.bytes.data(), first.Size());
        if (last_block.serial != serial || last_block.block != one.begin) {
            last_block.serial = 0;
            last_block.block = one.begin;
            last_block.serial = shared->ReadCopy(one, bytes).empty() ? serial : 0;
        }
        if (last_block.serial == serial) {
            CopyOverlap(first, bytes, range, out);
        } else {
            Append(missing, one);
        }
        rest.begin = one.end;
    }
    return missing;
}

void CachedFile::ReadMissing(std::vector<BlockRange> missing, ByteRange range, std::span<std::byte> out) {
    const auto &shape = shared->shape;
    if (admission == Admission::PROBATION && shape.size_bytes <= SMALL_FILE_BYTES &&
        shared->Present(shape.Blocks()).none() && CanStore()) {
        missing = {shape.Blocks()};
    }
    MarkFetched(missing);
    const auto requests = SplitIntoRequests(missing);
    ForEachInParallel(requests.size(), THREADS_FOR_A_READ, [&](size_t index) {
        // A shared download may reach into another of these requests, whose thread fills that part.
        const auto part = shape.BytesOf(requests[index]).Within(range);
        const auto deliver = [&](BlockRange blocks, std::span<const std::byte> bytes) {
            CopyOverlap(shape.BytesOf(blocks), bytes, part, out.subspan(part.begin - range.begin, part.Size()));
        };
        const auto download = shared->Load(requests[index], admission, fetch, deliver);
        CountDownload(download);
        if (download.refusal != Refusal::NONE) {
            stored_all_reads = false;
        }
    });
}

void CachedFile::MarkFetched(const std::vector<BlockRange> &runs) {
    const std::scoped_lock lock(mutex);
    fetched.resize(shared->shape.Blocks().Size());
    for (const auto run : runs) {
        fetched.set(run.begin, run.Size(), true);
    }
}

void CachedFile::CountRead(ByteRange range) {
    const auto blocks = BlocksOf(range);
    std::vector<BlockRange> hits;
    {
        const std::scoped_lock lock(mutex);
        for (auto block = blocks.begin; block < blocks.end; ++block) {
            if (fetched.empty() || !fetched.test(block)) {
                Append(hits, {block, block + 1});
            }
        }
    }
    uint64_t hit_bytes = 0;
    for (const auto run : hits) {
        hit_bytes += shared->shape.BytesOf(run).Within(range).Size();
        shared->space->Touch(shared->id, run);
    }
    if (traffic) {
        traffic->hit_bytes += hit_bytes;
        traffic->miss_bytes += range.Size() - hit_bytes;
    }
    if (admission != Admission::PROBATION) {
        return;
    }
    shared->space->counters.hit_bytes += hit_bytes;
    shared->space->counters.miss_bytes += range.Size() - hit_bytes;
    if (const auto copy = recorded_query ? nullptr : shared->Copy(); copy && !recorded_query.exchange(true)) {
        TryOnDisk([&] { copy->RecordQuery(std::chrono::system_clock::now()); });
    }
}

void CachedFile::CountDownload(const Download &download) {
    if (traffic) {
        traffic->fetched_bytes += download.fetched_bytes;
        traffic->stored_bytes += download.stored_bytes;
    }
}

} // namespace stoker
