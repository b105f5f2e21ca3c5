#include "executor/lookup/index/key_run.hpp"

#include <algorithm>

namespace stoker {
namespace {

constexpr size_t STOP_CHECK_INTERVAL = 1 << 18;

template <class Visit>
void ForEachKept(std::span<const KeyRun::Input> inputs, const CheckStop &check_stop, Visit visit) {
    size_t seen = 0;
    for (const auto &input : inputs) {
        for (auto entry : input.entries) {
            if (++seen % STOP_CHECK_INTERVAL == 0) {
                check_stop();
            }
            entry.file = input.files[entry.file];
            if (entry.file != NO_FILE) {
                visit(entry);
            }
        }
    }
}

} // namespace

uint64_t KeyRun::SizeFor(uint64_t entry_count) {
    return entry_count * sizeof(KeyEntry) + (BucketCountFor(entry_count) + 1) * sizeof(Bucket);
}

// A counting sort, which needs no room but the run's own. Where the inputs are runs, it sweeps memory in order.
KeyRun::KeyRun(std::span<const Input> inputs, std::span<const FileKeys *const> file_keys, uint64_t entry_count,
               const Space &space, const CheckStop &check_stop)
    : name(UniqueName()) {
    const auto draft = space.Begin(name, SizeFor(entry_count));
    PointAt(draft->Bytes(), entry_count);
    for (const auto *file : file_keys) {
        files.push_back({.id = file->id});
    }
    ForEachKept(inputs, check_stop, [&](const KeyEntry &entry) {
        auto &bucket = BucketOf(entry.hash);
        bucket.first++;
        bucket.filter |= FilterBits(entry.hash);
        files[entry.file].entry_count++;
    });
    for (uint64_t i = 1; i <= bucket_count; i++) {
        buckets[i].first += buckets[i - 1].first;
    }
    // Each bucket fills from its end, which leaves `first` at its start.
    ForEachKept(inputs, check_stop, [&](const KeyEntry &entry) { entries[--BucketOf(entry.hash).first] = entry; });

    const auto comes_first = [&](const KeyEntry &left, const KeyEntry &right) {
        if (left.hash != right.hash) {
            return left.hash < right.hash;
        }
        // An UPDATE keeps the row's id, and its live copy is in the later file.
        const auto age = [&](const KeyEntry &entry) {
            return std::pair(file_keys[entry.file]->RowId(entry.row), file_keys[entry.file]->id);
        };
        return age(left) > age(right);
    };
    for (uint64_t i = 0; i < bucket_count; i++) {
        if (i % STOP_CHECK_INTERVAL == 0) {
            check_stop();
        }
        if (buckets[i + 1].first - buckets[i].first > 1) {
            std::sort(entries.data() + buckets[i].first, entries.data() + buckets[i + 1].first, comes_first);
        }
    }
    region = draft->Finish();
}

KeyRun::KeyRun(std::string stored_name, Region stored, std::vector<File> stored_files)
    : name(std::move(stored_name)), region(std::move(stored)), files(std::move(stored_files)) {
    uint64_t entry_count = 0;
    for (const auto &file : files) {
        entry_count += file.entry_count;
    }
    PointAt(region.As<uint8_t>(), entry_count);
}

void KeyRun::PointAt(uint8_t *bytes, uint64_t entry_count) {
    entries = {reinterpret_cast<KeyEntry *>(bytes), entry_count};
    bucket_count = BucketCountFor(entry_count);
    buckets = reinterpret_cast<Bucket *>(entries.data() + entry_count);
}

} // namespace stoker
