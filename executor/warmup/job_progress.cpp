#include "executor/warmup/job_progress.hpp"

#include <nlohmann/json.hpp>

namespace stoker {
namespace {

using Json = nlohmann::json;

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

template <class Progress, class Visit>
void VisitFields(Progress &progress, Visit visit) {
    visit("settled", progress.settled);
    visit("running", progress.running);
    visit("ready", progress.ready);
    visit("started_at", progress.started_at);
    visit("finished_at", progress.finished_at);
    visit("oldest_owed", progress.oldest_owed);
    visit("oldest_pending", progress.oldest_pending);
    visit("lakes", progress.lakes);
    visit("pending_files", progress.pending_files);
    visit("pending_bytes", progress.pending_bytes);
    visit("finished_files", progress.finished_files);
    visit("all_files", progress.all_files);
    visit("skipped_bytes", progress.skipped_bytes);
    visit("skipped_commits", progress.skipped_commits);
    visit("error", progress.error);
    visit("fails_wait", progress.fails_wait);
    visit("failed", progress.failed);
    visit("behind_since", progress.behind_since);
    visit("last_trigger", progress.last_trigger);
    visit("last_finish", progress.last_finish);
    visit("buckets", progress.counters.buckets);
}

template <class Field>
constexpr bool IS_TIME = std::is_same_v<std::remove_cvref_t<Field>, std::optional<TimePoint>>;

} // namespace

static void to_json(Json &json, const SyncTallies &tallies) {
    for (const int64_t *number : Numbers(tallies)) {
        json.push_back(*number);
    }
}

static void from_json(const Json &json, SyncTallies &tallies) {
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

void to_json(Json &json, const JobProgress &progress) {
    VisitFields(progress, [&](const char *key, const auto &field) {
        if constexpr (!IS_TIME<decltype(field)>) {
            json[key] = field;
        } else if (field) {
            json[key] = field->time_since_epoch().count();
        }
    });
}

void from_json(const Json &json, JobProgress &progress) {
    VisitFields(progress, [&](const char *key, auto &field) {
        if (const auto found = json.find(key); found != json.end()) {
            if constexpr (IS_TIME<decltype(field)>) {
                field = TimePoint(Duration(found->template get<int64_t>()));
            } else {
                found->get_to(field);
            }
        }
    });
}

} // namespace stoker
