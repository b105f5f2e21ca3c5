#pragma once

#include "executor/cache/block_cache.hpp"
#include "executor/cache/cached_file.hpp"
#include "executor/storage/copy_id.hpp"

#include <cstring>
#include <filesystem>
#include <random>
#include <sys/stat.h>

namespace stoker::testing {

//! A remote file of random bytes, which counts what is fetched from it.
struct FakeFile {
    FakeFile(std::string path, uint64_t size_bytes, std::string version = "")
        : key{std::move(path), size_bytes, std::move(version)}, bytes(size_bytes) {
        std::mt19937_64 random(std::hash<std::string>()(key.path + key.version));
        for (size_t offset = 0; offset < size_bytes; offset += sizeof(uint64_t)) {
            const auto word = random();
            std::memcpy(&bytes[offset], &word, std::min(sizeof(word), size_bytes - offset));
        }
    }

    std::shared_ptr<CachedFile> Open(BlockCache &cache, Admission admission = Admission::PROBATION) {
        return std::make_shared<CachedFile>(cache, key, admission, [this](uint64_t offset, std::span<std::byte> out) {
            ++requests;
            if (on_fetch) {
                on_fetch();
            }
            std::memcpy(out.data(), &bytes.at(offset), out.size());
            fetched_bytes += out.size();
        });
    }

    [[nodiscard]] bool ReadsRight(CachedFile &file, ByteRange range) const {
        std::vector<std::byte> out(range.Size());
        file.Read(range.begin, out);
        return out.empty() || std::memcmp(out.data(), &bytes[range.begin], out.size()) == 0;
    }

    //! One query that reads it all.
    bool ReadsRight(BlockCache &cache) { return ReadsRight(*Open(cache), {0, key.size_bytes}); }

    Download Warm(BlockCache &cache, Admission admission = Admission::PROTECTED) {
        const auto file = Open(cache, admission);
        Download download;
        for (const auto request : SplitIntoRequests(file->Missing(BlocksOf({0, key.size_bytes})))) {
            download += file->Fill(request);
        }
        return download;
    }

    [[nodiscard]] bool IsWarm(BlockCache &cache) const { return cache.CachedBytes(key) == key.size_bytes; }
    [[nodiscard]] std::filesystem::path CopyIn(const BlockCache &cache) const {
        return cache.Directory() / IdOf(key).Name();
    }

    const FileKey key;
    std::vector<std::byte> bytes;
    std::function<void()> on_fetch;
    std::atomic<uint64_t> requests = 0;
    std::atomic<uint64_t> fetched_bytes = 0;
};

//! As `du` counts it.
inline uint64_t BytesOnDisk(const std::filesystem::path &directory) {
    uint64_t size_bytes = 0;
    std::error_code absent;
    for (const auto &entry : std::filesystem::directory_iterator(directory, absent)) {
        struct stat status{};
        size_bytes += stat(entry.path().c_str(), &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
    }
    return size_bytes;
}

} // namespace stoker::testing
