#include "executor/warmup/warm_up_status.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace stoker {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr size_t COMPACT_WINDOW = 1;

//! As Doris spells sizes: `0b`, `716kb`, `58.2mb`.
std::string SizeText(int64_t size_bytes) {
    constexpr auto UNITS = std::to_array<std::string_view>({"b", "kb", "mb", "gb", "tb", "pb"});
    auto size = static_cast<double>(size_bytes);
    size_t unit = 0;
    for (; std::abs(size) >= 1024 && unit + 1 < UNITS.size(); unit++) {
        size /= 1024;
    }
    return fmt::format("{:g}{}", std::round(size * 10) / 10, UNITS.at(unit));
}

int64_t GapMilliseconds(const SyncStats &stats) {
    return std::chrono::ceil<std::chrono::milliseconds>(stats.trigger_gap).count();
}

OrderedJson WindowsJson(const SyncStats &stats, FileTally KindTallies::*kind, int64_t FileTally::*measure) {
    OrderedJson json;
    for (size_t index = 0; index < SYNC_WINDOWS.size(); index++) {
        const auto add = [&](std::string_view stage, int64_t value) {
            json[fmt::format("{}_{}", stage, SYNC_WINDOWS.at(index).name)] =
                measure == &FileTally::size_bytes ? OrderedJson(SizeText(value)) : OrderedJson(value);
        };
        const SyncTallies &window = stats.windows.at(index);
        add("requested", window.requested.*kind.*measure);
        add("finish", window.finished.*kind.*measure);
        add("gap", window.requested.*kind.*measure - window.finished.*kind.*measure);
        add("fail", window.failed.*kind.*measure);
    }
    return json;
}

} // namespace

std::string SyncModeText(const JobDefinition &job) {
    if (job.mode == SyncMode::PERIODIC) {
        return fmt::format("{} ({}s)", ToString(job.mode), job.interval / std::chrono::seconds(1));
    }
    return fmt::format("{}{}", ToString(job.mode), job.mode == SyncMode::EVENT_DRIVEN ? " (LOAD)" : "");
}

std::string CompactJson(const SyncStats &stats) {
    const SyncTallies &window = stats.windows[COMPACT_WINDOW];
    return OrderedJson{{"window", SYNC_WINDOWS[COMPACT_WINDOW].name},
                       {"src_size", SizeText(window.requested.SizeBytes())},
                       {"dst_size", SizeText(window.finished.SizeBytes())},
                       {"gap_size", SizeText(window.requested.SizeBytes() - window.finished.SizeBytes())},
                       {"trigger_gap_ms", GapMilliseconds(stats)}}
        .dump();
}

std::string WindowedJson(const SyncStats &stats, const std::function<std::string(TimePoint)> &format_time) {
    const auto text = [&](const std::optional<TimePoint> &time) { return time ? format_time(*time) : ""; };
    return OrderedJson{{"seg_num", WindowsJson(stats, &KindTallies::data_files, &FileTally::count)},
                       {"seg_size", WindowsJson(stats, &KindTallies::data_files, &FileTally::size_bytes)},
                       {"idx_num", WindowsJson(stats, &KindTallies::delete_files, &FileTally::count)},
                       {"idx_size", WindowsJson(stats, &KindTallies::delete_files, &FileTally::size_bytes)},
                       {"last_trigger_ts", text(stats.last_trigger)},
                       {"last_finish_ts", text(stats.last_finish)},
                       {"progress_trigger_ts", text(stats.progress_trigger)},
                       {"trigger_gap_ms", GapMilliseconds(stats)}}
        .dump();
}

} // namespace stoker
