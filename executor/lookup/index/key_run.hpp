#pragma once

#include "executor/lookup/index/file_keys.hpp"
#include "executor/lookup/index/space.hpp"

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace stoker {

inline constexpr uint32_t NO_FILE = UINT32_MAX;

//! Where a row with a key of this hash is.
struct KeyEntry {
    uint64_t hash;
    //! Counts within the run's own list of files.
    uint32_t file;
    uint32_t row;
};

//! Throws if the work should end.
using CheckStop = std::function<void()>;

//! The keys of some data files in hash order, and within one hash from the highest row id down. Immutable.
//!
//! A radix directory leads to each bucket of a few entries. The bucket's Bloom filter shares a word with its place in
//! the directory, so an absent key costs one cache miss and a present one two.
class KeyRun {
public:
    static constexpr uint64_t MAX_ENTRIES = UINT32_MAX;

    struct Input {
        std::span<const KeyEntry> entries;
        //! For each of the input's files, its place among the new run's, or NO_FILE to leave its entries out.
        std::span<const uint32_t> files;
    };

    struct File {
        uint64_t id = 0;
        uint64_t entry_count = 0;
    };

    //! The inputs may be in any order. `entry_count` is how many of their entries are kept.
    KeyRun(std::span<const Input> inputs, std::span<const FileKeys *const> files, uint64_t entry_count,
           const Space &space, const CheckStop &check_stop);
    //! A run that was stored under that name. The region must be of the size for the files' entries, and verified.
    KeyRun(std::string name, Region region, std::vector<File> files);

    static uint64_t SizeFor(uint64_t entry_count);

    void Prefetch(uint64_t hash) const { __builtin_prefetch(&BucketOf(hash)); }
    [[nodiscard]] bool MayContain(uint64_t hash) const {
        return (BucketOf(hash).filter & FilterBits(hash)) == FilterBits(hash);
    }
    //! The bucket that holds the hash's entries, if it has any.
    [[nodiscard]] std::span<const KeyEntry> Neighbours(uint64_t hash) const {
        const auto *bucket = &BucketOf(hash);
        return {entries.data() + bucket[0].first, entries.data() + bucket[1].first};
    }

    [[nodiscard]] std::span<const KeyEntry> Entries() const { return entries; }
    [[nodiscard]] const std::vector<File> &Files() const { return files; }
    [[nodiscard]] uint64_t SizeBytes() const { return region.SpaceBytes(); }
    [[nodiscard]] const std::string &Name() const { return name; }
    [[nodiscard]] bool IsOnDisk() const { return region.File() != nullptr; }
    [[nodiscard]] bool IsUnchanged() const { return region.IsUnchanged(); }

private:
    struct Bucket {
        uint32_t first;
        uint32_t filter;
    };

    static uint64_t BucketCountFor(uint64_t entry_count) { return entry_count * 2 / 5 + 1; }
    //! From the hash's low bits, since its high bits choose the bucket.
    static uint32_t FilterBits(uint64_t hash) {
        return 1U << (hash & 31) | 1U << (hash >> 5 & 31) | 1U << (hash >> 10 & 31);
    }
    [[nodiscard]] Bucket &BucketOf(uint64_t hash) const { return buckets[(hash >> 32) * bucket_count >> 32]; }

    void PointAt(uint8_t *bytes, uint64_t entry_count);

    std::string name;
    Region region;
    std::span<KeyEntry> entries;
    uint64_t bucket_count = 0;
    //! One more than `bucket_count`: the last marks the end.
    Bucket *buckets = nullptr;
    std::vector<File> files;
};

} // namespace stoker
