#include "executor/warmup/job_progress.hpp"

namespace stoker {
namespace {

constexpr int64_t BUCKET_SECONDS = 20;

int64_t SecondOf(TimePoint time) {
    return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

//! A bucket's twelve numbers, in the order that reports hold them.
template <class Tallies>
auto Numbers(Tallies &tallies) {
    std::vector<decltype(&tallies.failed.data_files.count)> numbers;
    for (auto *stage : {&tallies.requested, &tallies.finished, &tallies.failed}) {
        for (auto *kind : {&stage->data_files, &stage->delete_files}) {
            numbers.insert(numbers.end(), {&kind->count, &kind->size_bytes});
        }
    }
    return numbers;
}

} // namespace

void to_json(Json &json, const SyncTallies &tallies) {
    for (const int64_t *number : Numbers(tallies)) {
        json.push_back(*number);
    }
}

void from_json(const Json &json, SyncTallies &tallies) {
    size_t index = 0;
    for (int64_t *number : Numbers(tallies)) {
        json.at(index++).get_to(*number);
    }
}

void SyncCounters::Count(Stage stage, TimePoint time, bool is_delete_file, uint64_t size_bytes, int64_t count) {
    KindTallies &kinds = buckets[SecondOf(time) / BUCKET_SECONDS * BUCKET_SECONDS].*stage;
    FileTally &tally = is_delete_file ? kinds.delete_files : kinds.data_files;
    tally.count += count;
    tally.size_bytes += count * static_cast<int64_t>(size_bytes);
    buckets.erase(buckets.begin(), buckets.lower_bound(SecondOf(time - SYNC_WINDOWS.back().length)));
}

void SyncCounters::AddTo(SyncStats &stats, TimePoint now) const {
    for (size_t window = 0; window < SYNC_WINDOWS.size(); window++) {
        const auto sums = Numbers(stats.windows.at(window));
        for (auto bucket = buckets.upper_bound(SecondOf(now - SYNC_WINDOWS.at(window).length)); bucket != buckets.end();
             ++bucket) {
            const auto numbers = Numbers(bucket->second);
            for (size_t index = 0; index < sums.size(); index++) {
                *sums[index] += *numbers[index];
            }
        }
    }
}

} // namespace stoker
