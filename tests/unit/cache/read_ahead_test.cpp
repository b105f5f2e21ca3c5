#include "executor/cache/bandwidth_limit.hpp"
#include "executor/cache/read_ahead.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/unit/cache/fake_file.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

namespace stoker::testing {
namespace {

constexpr uint64_t CHUNK_BYTES = 4 * BLOCK_BYTES;

ParquetLayout EvenLayout(size_t row_groups, size_t columns) {
    ParquetLayout layout{columns};
    for (uint64_t chunk = 1; chunk <= row_groups * columns; ++chunk) {
        layout.chunks.push_back({chunk * CHUNK_BYTES, (chunk + 1) * CHUNK_BYTES});
    }
    return layout;
}

//! In Thrift's compact protocol, with only the fields that give the layout and a string to skip.
std::vector<std::byte> FooterOf(const ParquetLayout &layout) {
    std::vector<std::byte> bytes;
    const auto put = [&](std::initializer_list<int> some) {
        std::ranges::transform(some, std::back_inserter(bytes), [](int each) { return static_cast<std::byte>(each); });
    };
    const auto put_varint = [&](uint64_t number) {
        for (; number >= 128; number >>= 7U) {
            put({static_cast<int>(number % 128 + 128)});
        }
        put({static_cast<int>(number)});
    };
    put({0x49, 0xfc});
    put_varint(layout.RowGroups());
    for (size_t group = 0; group < layout.RowGroups(); ++group) {
        put({0x19, 0xfc});
        put_varint(layout.columns);
        for (const auto chunk : std::span(layout.chunks).subspan(group * layout.columns, layout.columns)) {
            put({0x3c, 0x76});
            put_varint(2 * chunk.Size());
            put({0x26});
            put_varint(2 * chunk.begin);
            put({0, 0});
        }
        put({0});
    }
    put({0x28, 2, 'h', 'i', 0});
    return bytes;
}

TEST_CASE("a footer gives its layout, and a damaged one gives no impossible layout", "[cache]") {
    const auto layout = EvenLayout(5, 3);
    const auto footer = FooterOf(layout);
    const auto parsed = ParseParquetLayout(footer);
    REQUIRE(parsed);
    CHECK(parsed->columns == 3);
    CHECK(parsed->chunks == layout.chunks);

    for (size_t length = 0; length < footer.size(); ++length) {
        REQUIRE_FALSE(ParseParquetLayout(std::span(footer).first(length)));
    }
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
        auto damaged = footer;
        damaged[random() % damaged.size()] = static_cast<std::byte>(random());
        if (const auto result = ParseParquetLayout(damaged)) {
            REQUIRE(result->chunks.size() == result->RowGroups() * result->columns);
            REQUIRE(std::ranges::is_sorted(result->chunks, {}, &ByteRange::end));
        }
    }
    CHECK_FALSE(ParseParquetLayout(std::vector(100'000, std::byte{0x1c})));
}

TEST_CASE("guesses keep to the columns that are read, and waste little", "[cache]") {
    constexpr size_t COLUMNS = 6;
    const auto row_groups = GENERATE(size_t{1}, size_t{40});
    const auto percent_read = GENERATE(100U, 50U, 10U);
    const auto layout = EvenLayout(row_groups, COLUMNS);
    const size_t files = 200 / row_groups;
    ReadAheadPlan plan;
    for (size_t file = 0; file < files; ++file) {
        REQUIRE(plan.AddFile(file, layout).empty());
    }
    std::mt19937 random(percent_read);
    std::set<std::pair<size_t, uint64_t>> unread_guesses;
    size_t reads = 0;
    size_t foreseen = 0;
    for (size_t group = 0; group < 200; ++group) {
        if (random() % 100 >= percent_read) {
            continue;
        }
        for (const auto column : {1, 4}) {
            const auto chunk = layout.chunks[group % row_groups * COLUMNS + column];
            ++reads;
            foreseen += unread_guesses.erase({group / row_groups, chunk.begin});
            for (const auto &guess : plan.OnRead(group / row_groups, chunk)) {
                REQUIRE(guess.bytes.Size() == CHUNK_BYTES);
                REQUIRE((guess.bytes.begin / CHUNK_BYTES - 1) % COLUMNS % 3 == 1);
                REQUIRE(unread_guesses.emplace(guess.file, guess.bytes.begin).second);
            }
            REQUIRE(unread_guesses.size() <= reads * 2 / 5);
        }
    }
    if (percent_read == 100) {
        CHECK(foreseen == reads - 6);
    }
}

TEST_CASE("a scan with read-ahead fetches each of its chunks once, and survives a failed guess", "[cache]") {
    const TemporaryDirectory temporary;
    BlockCache cache(temporary / "cache", 64 << 20);
    const auto layout = EvenLayout(20, 3);
    const auto footer = FooterOf(layout);
    const auto length = static_cast<uint32_t>(footer.size());
    const ByteRange tail{layout.chunks.back().end, layout.chunks.back().end + length + PARQUET_TRAILER_BYTES};
    FakeFile file("s3://b/f", tail.end);
    std::memcpy(&file.bytes[tail.begin], footer.data(), length);
    std::memcpy(&file.bytes[tail.end - 8], &length, 4);
    std::memcpy(&file.bytes[tail.end - 4], "PAR1", 4);
    std::atomic<int> guesses = 0;
    const bool guesses_fail = GENERATE(false, true);
    file.on_fetch = [&, scan = std::this_thread::get_id()] {
        if (std::this_thread::get_id() != scan) {
            ++guesses;
            guesses.notify_all();
            if (guesses_fail) {
                throw std::runtime_error("503");
            }
        }
    };
    {
        const auto cached = file.Open(cache);
        ReadAhead read_ahead;
        read_ahead.Add(0, cached);
        REQUIRE(file.ReadsRight(*cached, tail));
        for (size_t group = 0; group < 20; ++group) {
            read_ahead.OnRead(0, layout.chunks[group * 3 + 1]);
            REQUIRE(file.ReadsRight(*cached, layout.chunks[group * 3 + 1]));
            if (group == 2) {
                guesses.wait(0);
            }
        }
    }
    CHECK(file.fetched_bytes == 20 * CHUNK_BYTES + tail.Size());
    CHECK(cache.Stats().hit_bytes == 0);
}

TEST_CASE("a bandwidth limit paces downloads and saves up no burst", "[cache]") {
    using namespace std::chrono_literals;
    BandwidthLimit limit(1000);
    const BandwidthLimit::Time start(1h);
    CHECK(limit.Book(500, start) == start + 500ms);
    CHECK(limit.Book(2000, start) == start + 2500ms);
    CHECK(limit.Book(1000, start + 1min) == start + 1min + 1s);
}

} // namespace
} // namespace stoker::testing
