#include "executor/lookup/index/key_index.hpp"

#include "executor/lookup/index/run_writer.hpp"
#include "executor/storage/file_shelf.hpp"
#include "tests/support/temporary_directory.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include <map>
#include <random>

namespace stoker {
namespace {

constexpr uint64_t HASH_COUNT = 400;
constexpr uint64_t PLENTY = 1 << 30;

void NeverStop() {}

//! Half are spread evenly, and half crowd one bucket.
uint64_t HashOf(uint64_t key) {
    return key % 2 == 0 ? key * 0x9E3779B97F4A7C15 : key;
}

//! A table's files, with the hash of every row beside them.
struct Model {
    void AddFile(uint32_t row_count, const Space &space) {
        const auto keys = std::make_shared<FileKeys>();
        keys->row_count = row_count;
        keys->first_row_id = std::exchange(next_row_id, next_row_id + row_count);
        const CheckStop check_stop = NeverStop;
        RunWriter writer(row_count, space, check_stop);
        writer.BeginFile(*keys);
        for (uint32_t row = 0; row < row_count; row++) {
            writer.Add(hashes[keys->id].emplace_back(HashOf(random() % HASH_COUNT)), row);
        }
        std::ranges::move(std::move(writer).Finish(), std::back_inserter(runs));
        files.push_back({keys, Region::InMemory(row_count / 8 + 1)});
    }

    //! For each hash, its live rows from the newest down.
    [[nodiscard]] std::map<uint64_t, std::vector<RowAddress>> LiveRows() const {
        std::map<uint64_t, std::vector<RowAddress>> rows;
        for (auto place = static_cast<uint32_t>(files.size()); place-- > 0;) {
            for (auto row = files[place].keys->row_count; row-- > 0;) {
                if (!files[place].IsDeleted(row)) {
                    rows[hashes.at(files[place].keys->id)[row]].push_back({place, row});
                }
            }
        }
        return rows;
    }

    std::mt19937_64 random;
    std::vector<LiveFile> files;
    std::map<uint64_t, std::vector<uint64_t>> hashes;
    KeyIndex::Runs runs;
    int64_t next_row_id = 0;
};

TEST_CASE("a key index finds what a scan of its files finds, in a handful of runs") {
    const auto seed = GENERATE(1, 2, 3);
    CAPTURE(seed);
    Budget budget;
    const testing::TemporaryDirectory directory;
    // So little memory that a large file takes several runs.
    FileShelf shelf(directory.Path() / "shelf");
    const Space space{budget, PLENTY, 4096, &shelf, "keys"};
    Model model{std::mt19937_64(seed)};
    std::vector<uint64_t> probes(HASH_COUNT + 50);
    for (uint64_t key = 0; key < probes.size(); key++) {
        probes[key] = HashOf(key);
    }
    for (int step = 0; step < 40; step++) {
        model.AddFile(1 + model.random() % (step % 10 == 0 ? 300 : 30), space);
        const auto place = model.random() % model.files.size();
        model.files[place].deleted.As<uint8_t>()[0] |= model.random();
        if (step % 3 == 2) {
            model.files.erase(model.files.begin() + static_cast<ptrdiff_t>(place));
        }
        KeyIndex index(model.files, model.runs);
        index = index.Merged(space, NeverStop).value_or(index);
        model.runs = index.LiveRuns();
        REQUIRE(model.runs.size() <= 4);

        std::vector<RowAddress> found(probes.size());
        index.Find(probes, found);
        std::map<uint64_t, std::vector<RowAddress>> actual;
        for (size_t i = 0; i < probes.size(); i++) {
            for (auto row = found[i]; row.file != NO_FILE; row = index.FindOlder(probes[i], row)) {
                actual[probes[i]].push_back(row);
            }
        }
        REQUIRE(actual == model.LiveRows());
        std::vector<RowAddress> all;
        REQUIRE(index.FindAll(probes, all));
        std::vector<RowAddress> expected;
        for (const auto &[hash, addresses] : actual) {
            expected.insert(expected.end(), addresses.begin(), addresses.end());
        }
        std::ranges::sort(all);
        std::ranges::sort(expected);
        REQUIRE(all == expected);
        REQUIRE(budget.Used(Resource::DISK) == index.SizeBytes());
    }
}

TEST_CASE("a build that does not finish leaves no file") {
    Budget budget;
    const testing::TemporaryDirectory directory;
    FileShelf shelf(directory.Path() / "shelf");
    const Space space{budget, PLENTY, 4096, &shelf, "keys"};
    const CheckStop check_stop = NeverStop;
    FileKeys keys;
    keys.row_count = 1000;
    {
        RunWriter writer(keys.row_count, space, check_stop);
        writer.BeginFile(keys);
        for (uint32_t row = 0; row < keys.row_count; row++) {
            writer.Add(HashOf(row), row);
        }
        REQUIRE(budget.Used(Resource::DISK) > 0);
    }
    CHECK(std::filesystem::is_empty(directory.Path() / "shelf" / "keys"));
}

TEST_CASE("stored keys are refused if any part of them is damaged") {
    constexpr size_t SIZE_BYTES = (16 << 20) + 100;
    const auto damaged_at = GENERATE(size_t{0}, size_t{8} << 20, SIZE_BYTES - 1);
    Budget budget;
    const testing::TemporaryDirectory directory;
    FileShelf shelf(directory.Path() / "shelf");
    const Space space{budget, PLENTY, 0, &shelf, "keys"};
    const auto written = space.Begin("run", SIZE_BYTES)->Finish();
    REQUIRE(space.OpenVerified("run"));

    written.As<uint8_t>()[damaged_at] = 1;
    REQUIRE_FALSE(space.OpenVerified("run"));
}

TEST_CASE("a space frees what it can before it refuses, and a region gives its share back") {
    Budget budget;
    std::vector<Region> evictable;
    const Space space{.budget = budget, .max_memory_bytes = 100, .reclaim = [&](Shortage) {
                          return !std::exchange(evictable, {}).empty();
                      }};
    evictable.push_back(space.InMemory(60));
    REQUIRE_THROWS_AS(space.InMemory(101), NoRoom);
    REQUIRE(evictable.size() == 1);

    auto kept = space.InMemory(70);
    REQUIRE(budget.Used(Resource::MEMORY) == 70);
    REQUIRE_THROWS_AS(space.InMemory(31), NoRoom);
    kept = {};
    REQUIRE(budget.Used(Resource::MEMORY) == 0);
}

} // namespace
} // namespace stoker
