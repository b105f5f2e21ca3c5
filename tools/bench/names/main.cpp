// Measures one structure at one size, and prints JSON. tools/bench/cases/names.py compares them.

#include "catalog/names/names_cache.hpp"
#include "tools/bench/names/copied_names.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

namespace stoker {
namespace {

//! Creates, renames and drops random tables in turn, so their number stays the same.
class Workload {
public:
    explicit Workload(size_t size) : live(size), next_id(static_cast<TableId>(size)) {
        std::iota(live.begin(), live.end(), 0);
    }

    NameEvents Everything() {
        NameEvents all{-1, 0, {}, {}};
        for (const auto id : live) {
            all.named.push_back(RandomName(id));
        }
        return all;
    }

    NameEvents Commit(size_t event_count) {
        NameEvents events{version, version + 1, {}, {}};
        version++;
        for (size_t index = 0; index < event_count; index++) {
            auto &chosen = live[random() % live.size()];
            switch (turn++ % 3) {
            case 0:
                events.named.push_back(RandomName(live.emplace_back(next_id++)));
                break;
            case 1:
                events.named.push_back(RandomName(chosen));
                break;
            default:
                events.dropped.push_back(std::exchange(chosen, live.back()));
                live.pop_back();
            }
        }
        return events;
    }

private:
    LakeName RandomName(TableId id) {
        // An odd multiplier scatters the numbers and repeats none.
        const uint32_t number = names_made++ * 2654435761U;
        return {id, fmt::format("schema_{:02}", random() % 50), fmt::format("Sales_Daily_{:010}", number), false};
    }

    std::mt19937 random{1};
    std::vector<TableId> live;
    TableId next_id;
    int64_t version = 0;
    size_t turn = 0;
    uint32_t names_made = 0;
};

class SharedNames {
public:
    [[nodiscard]] bool Contains(const LakeName &name) const { return cache.Read()->Find(name.schema, name.name); }

    void Apply(const NameEvents &events) {
        if (!cache.Apply(events)) {
            NamesCache::Load(cache).Publish(events.through, events.named);
        }
    }

private:
    NamesCache cache;
};

template <class Work>
double Seconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double AllocatedBytes() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

template <class Names>
nlohmann::json Measure(Names &&names, size_t size, size_t single_events, size_t burst_events) {
    Workload workload(size);
    const auto everything = workload.Everything();
    std::vector<NameEvents> singles(single_events);
    std::ranges::generate(singles, [&] { return workload.Commit(1); });
    const auto burst = workload.Commit(burst_events);

    const auto bytes_before = AllocatedBytes();
    names.Apply(everything);
    const auto bytes = AllocatedBytes() - bytes_before;

    std::atomic<size_t> reads{0};
    const std::jthread reader([&](const std::stop_token &stop) {
        std::mt19937 random(2);
        while (!stop.stop_requested()) {
            static_cast<void>(names.Contains(everything.named[random() % size]));
            reads.fetch_add(1, std::memory_order_relaxed);
        }
    });
    const auto singles_s = Seconds([&] {
        for (const auto &events : singles) {
            names.Apply(events);
        }
    });
    const auto reads_meanwhile = static_cast<double>(reads);
    return {{"bytes_per_name", bytes / static_cast<double>(size)},
            {"event_us", singles_s / static_cast<double>(single_events) * 1e6},
            {"reads_per_s", reads_meanwhile / singles_s},
            {"burst_s", Seconds([&] { names.Apply(burst); })}};
}

} // namespace
} // namespace stoker

int main(int argc, char **argv) {
    using namespace stoker;
    if (argc != 5) {
        fmt::println(stderr, "usage: {} SHARDS NAMES SINGLE_EVENTS BURST_EVENTS (0 shards is the names cache)",
                     argv[0]);
        return 2;
    }
    const auto shards = std::stoul(argv[1]);
    const auto measure = [&](auto &&names) {
        return Measure(names, std::stoul(argv[2]), std::stoul(argv[3]), std::stoul(argv[4]));
    };
    fmt::println("{}", (shards == 0 ? measure(SharedNames()) : measure(CopiedNames(shards))).dump());
}
