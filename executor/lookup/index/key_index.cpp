#include "executor/lookup/index/key_index.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace stoker {
namespace {

//! Enough probes to overlap their cache misses, and few enough that the first is still cached when it is used.
constexpr size_t PROBES_AT_ONCE = 128;
constexpr size_t MAX_LINEAR_SEARCH = 8;
//! A probe visits every run, and a merge rewrites each key about half this many times at each level.
constexpr uint64_t RUN_SIZE_RATIO = 6;
constexpr uint64_t OVERLAP_SAMPLE_SIZE = 1 << 16;

//! The first live row with the hash that `is_wanted` accepts.
template <class Accept>
RowAddress FirstLive(std::span<const KeyEntry> bucket, uint64_t hash, const std::vector<uint32_t> &places,
                     const std::vector<LiveFile> &files, Accept is_wanted) {
    auto entry = bucket.size() > MAX_LINEAR_SEARCH ? std::ranges::lower_bound(bucket, hash, {}, &KeyEntry::hash)
                                                   : bucket.begin();
    for (; entry != bucket.end() && entry->hash <= hash; ++entry) {
        if (entry->hash == hash) {
            const RowAddress address{places[entry->file], entry->row};
            if (address.file != NO_FILE && !files[address.file].IsDeleted(address.row) && is_wanted(address)) {
                return address;
            }
        }
    }
    return {};
}

} // namespace

KeyIndex::KeyIndex(std::vector<LiveFile> live_files, const Runs &all_runs) : files(std::move(live_files)) {
    std::unordered_map<uint64_t, uint32_t> place_of;
    for (uint32_t place = 0; place < files.size(); place++) {
        place_of[files[place].keys->id] = place;
    }
    for (const auto &run : all_runs) {
        LiveRun live{.run = run};
        for (const auto &file : run->Files()) {
            const auto found = place_of.find(file.id);
            live.places.push_back(found == place_of.end() ? NO_FILE : found->second);
            live.live_entries += found == place_of.end() ? 0 : file.entry_count;
        }
        if (live.live_entries > 0) {
            runs.push_back(std::move(live));
        }
    }
    std::ranges::sort(runs, std::greater(), &LiveRun::live_entries);
}

void KeyIndex::KeepNewer(RowAddress &best, RowAddress candidate) const {
    if (candidate.file != NO_FILE && (best.file == NO_FILE || RowId(candidate) > RowId(best))) {
        best = candidate;
    }
}

template <class Visit>
void KeyIndex::ForEachCandidate(const KeyRun &run, std::span<const uint64_t> hashes, Visit visit) {
    std::array<size_t, PROBES_AT_ONCE> passed{};
    for (size_t begin = 0; begin < hashes.size(); begin += PROBES_AT_ONCE) {
        const auto end = std::min(begin + PROBES_AT_ONCE, hashes.size());
        for (auto i = begin; i < end; i++) {
            run.Prefetch(hashes[i]);
        }
        size_t passed_count = 0;
        for (auto i = begin; i < end; i++) {
            passed[passed_count] = i;
            passed_count += run.MayContain(hashes[i]) ? 1 : 0;
        }
        for (const auto i : std::span(passed).first(passed_count)) {
            const auto bucket = run.Neighbours(hashes[i]);
            __builtin_prefetch(&bucket.front());
            __builtin_prefetch(&bucket.back());
        }
        std::ranges::for_each(std::span(passed).first(passed_count), visit);
    }
}

void KeyIndex::Find(std::span<const uint64_t> hashes, std::span<RowAddress> found) const {
    std::ranges::fill(found, RowAddress{});
    for (const auto &live : runs) {
        ForEachCandidate(*live.run, hashes, [&](size_t i) {
            KeepNewer(found[i], FirstLive(live.run->Neighbours(hashes[i]), hashes[i], live.places, files,
                                          [](RowAddress) { return true; }));
        });
    }
}

bool KeyIndex::FindAll(std::span<const uint64_t> hashes, std::vector<RowAddress> &found, size_t max_found) const {
    for (const auto &live : runs) {
        ForEachCandidate(*live.run, hashes, [&](size_t i) {
            FirstLive(live.run->Neighbours(hashes[i]), hashes[i], live.places, files, [&](RowAddress address) {
                found.push_back(address);
                return found.size() > max_found;
            });
        });
    }
    return found.size() <= max_found;
}

RowAddress KeyIndex::FindOlder(uint64_t hash, RowAddress than) const {
    const auto bound = than.file == NO_FILE ? INT64_MAX : RowId(than);
    RowAddress best;
    for (const auto &live : runs) {
        KeepNewer(best, FirstLive(live.run->Neighbours(hash), hash, live.places, files,
                                  [&](RowAddress address) { return RowId(address) < bound; }));
    }
    return best;
}

size_t KeyIndex::FirstToMerge() const {
    size_t first = runs.size();
    uint64_t following = 0;
    for (size_t i = runs.size(); i-- > 0;) {
        const auto live_entries = runs[i].live_entries;
        if (following + live_entries > KeyRun::MAX_ENTRIES) {
            break;
        }
        if (live_entries < following * RUN_SIZE_RATIO || live_entries * 2 < runs[i].run->Entries().size()) {
            first = i;
        }
        following += live_entries;
    }
    return first;
}

std::optional<KeyIndex> KeyIndex::Merged(const Space &space, const CheckStop &check_stop) const {
    const auto first = FirstToMerge();
    if (first == runs.size()) {
        return std::nullopt;
    }
    std::vector<const FileKeys *> merged_files;
    std::vector<uint32_t> merged_place_of(files.size(), NO_FILE);
    std::vector<std::vector<uint32_t>> renumbered;
    std::vector<KeyRun::Input> inputs;
    uint64_t entry_count = 0;
    for (const auto &live : std::span(runs).subspan(first)) {
        auto &places = renumbered.emplace_back(live.places);
        for (auto &place : places) {
            if (place != NO_FILE && merged_place_of[place] == NO_FILE) {
                merged_place_of[place] = static_cast<uint32_t>(merged_files.size());
                merged_files.push_back(files[place].keys.get());
            }
            place = place == NO_FILE ? NO_FILE : merged_place_of[place];
        }
        inputs.push_back({live.run->Entries(), places});
        entry_count += live.live_entries;
    }
    auto kept = LiveRuns();
    kept.resize(first);
    kept.push_back(std::make_shared<const KeyRun>(inputs, merged_files, entry_count, space, check_stop));
    return KeyIndex(files, kept);
}

std::vector<std::pair<uint32_t, uint32_t>> KeyIndex::Overlaps(const KeyIndex &older) const {
    std::unordered_set<uint64_t> older_ids;
    for (const auto &file : older.files) {
        older_ids.insert(file.keys->id);
    }
    std::set<std::pair<uint32_t, uint32_t>> pairs;
    for (const auto &live : runs) {
        std::vector<uint64_t> wanted(live.places.size());
        for (size_t i = 0; i < wanted.size(); i++) {
            const auto &file = live.run->Files()[i];
            const bool is_new = live.places[i] != NO_FILE && !older_ids.contains(file.id);
            wanted[i] = is_new ? std::min(file.entry_count, OVERLAP_SAMPLE_SIZE) : 0;
        }
        // In hash order, a file's first entries are a random sample of it.
        auto remaining = std::reduce(wanted.begin(), wanted.end());
        for (auto entry = live.run->Entries().begin(); remaining > 0; ++entry) {
            if (wanted[entry->file] > 0) {
                wanted[entry->file]--;
                remaining--;
                if (const auto found = older.FindOlder(entry->hash, {}); found.file != NO_FILE) {
                    pairs.insert({live.places[entry->file], found.file});
                }
            }
        }
    }
    return {pairs.begin(), pairs.end()};
}

KeyIndex::Runs KeyIndex::LiveRuns() const {
    Runs result(runs.size());
    std::ranges::transform(runs, result.begin(), &LiveRun::run);
    return result;
}

uint64_t KeyIndex::SizeBytes() const {
    uint64_t size_bytes = 0;
    for (const auto &live : runs) {
        size_bytes += live.run->SizeBytes();
    }
    return size_bytes;
}

bool KeyIndex::IsUnchanged() const {
    return std::ranges::all_of(runs, [](const LiveRun &live) { return live.run->IsUnchanged(); }) &&
           std::ranges::all_of(files, [](const LiveFile &file) { return file.keys->row_ids.IsUnchanged(); });
}

} // namespace stoker
