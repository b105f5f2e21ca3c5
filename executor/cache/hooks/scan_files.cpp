#include "executor/cache/hooks/scan_files.hpp"

namespace stoker {
namespace {

constexpr size_t MAX_FILES_AHEAD = 32;

} // namespace

std::shared_ptr<ServedFile> ScanFiles::Open(duckdb::FileOpener &opener, size_t number) {
    const std::scoped_lock lock(mutex);
    auto early = opened_early.extract(number);
    auto file = early ? early.mapped().file : OpenNow(opener, number);
    next = std::max(next, number + 1);
    if (!file) {
        return nullptr;
    }
    // Each question is a round trip. A scan may ask as many ahead as it has needed so far.
    asked_files += file->WasAsked() ? 1 : 0;
    if (file->WasAsked() && next == number + 1) {
        OpenEarly(opener, next, next + std::min(asked_files, MAX_FILES_AHEAD), true);
    }
    if (file->WantsReadAhead()) {
        if (!early || !early.mapped().has_joined) {
            file->Join(read_ahead, number);
        }
        ReadAheadFrom(opener, number + 1);
    }
    return file;
}

std::shared_ptr<ServedFile> ScanFiles::OpenNow(duckdb::FileOpener &opener, size_t number) const {
    const auto &file = files[number];
    const auto snapshot_id = LakeOpenOf(file).value_or(LakeOpen()).snapshot_id;
    auto &context = *opener.TryGetClientContext();
    return ServedFile::Open(opener, file, is_table ? TrustInTablesFile(context, file) : TrustIn(context, file),
                            snapshot_id ? std::optional(AttachedSnapshot{lake.attachment, *snapshot_id, lake.lake_mark})
                                        : std::nullopt,
                            traffic);
}

void ScanFiles::OpenEarly(duckdb::FileOpener &opener, size_t begin, size_t end, bool in_parallel) {
    std::vector<Early> batch;
    while (begin + batch.size() < std::min(end, files.size()) && opened_early.size() + batch.size() < MAX_FILES_AHEAD) {
        auto descriptor = ProcessBudget::Get().descriptors.TryTake();
        if (!descriptor) {
            break;
        }
        batch.push_back({nullptr, std::move(*descriptor)});
    }
    ForEachInParallel(batch.size(), in_parallel ? batch.size() : 1, [&](size_t index) {
        try {
            batch[index].file = OpenNow(opener, begin + index);
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the scan meets it if it gets that far.
        }
    });
    for (size_t index = 0; index < batch.size(); ++index) {
        if (batch[index].file) {
            opened_early.emplace(begin + index, std::move(batch[index]));
        }
    }
    next = begin + batch.size();
}

void ScanFiles::ReadAheadFrom(duckdb::FileOpener &opener, size_t number) {
    const auto end = number + std::min(ReadAheadPlan::GuessesAfter(++cold_files), MAX_FILES_AHEAD);
    // Where each open asks the store, they are made in batches instead.
    if (asked_files == 0) {
        OpenEarly(opener, next, end, false);
    }
    for (auto later = opened_early.lower_bound(number); later != opened_early.end() && later->first < end; ++later) {
        if (auto &early = later->second; early.file->WantsReadAhead() && !std::exchange(early.has_joined, true)) {
            early.file->Join(read_ahead, later->first,
                             LakeOpenOf(files[later->first]).value_or(LakeOpen()).footer_bytes);
        }
    }
}

} // namespace stoker
