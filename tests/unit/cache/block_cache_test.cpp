#include "executor/cache/group_caches.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/unit/cache/fake_file.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include <deque>
#include <future>
#include <latch>

namespace stoker::testing {
namespace {

constexpr uint64_t KIB = 1 << 10;
constexpr uint64_t MIB = 1 << 20;

struct Fixture {
    TemporaryDirectory temporary;
    BlockCache cache{temporary / "cache", 64 * MIB};
};

std::deque<FakeFile> MakeFiles(const std::string &prefix, size_t count, uint64_t size_bytes) {
    std::deque<FakeFile> files;
    for (size_t number = 0; number < count; ++number) {
        files.emplace_back(prefix + std::to_string(number), size_bytes);
    }
    return files;
}

size_t CountWarm(const std::deque<FakeFile> &files, BlockCache &cache) {
    return std::ranges::count_if(files, [&](const FakeFile &file) { return file.IsWarm(cache); });
}

ByteRange RandomRange(std::mt19937_64 &random, uint64_t size_bytes) {
    const auto begin = random() % size_bytes;
    return {begin, std::min(size_bytes, begin + 1 + random() % (random() % 2 ? 100 : 8 * BLOCK_BYTES))};
}

TEST_CASE_METHOD(Fixture, "a second read of any size of file is a hit", "[cache]") {
    const auto size_bytes = GENERATE(uint64_t{1}, BLOCK_BYTES - 1, BLOCK_BYTES, BLOCK_BYTES + 37, 9 * MIB + 1);
    FakeFile file("s3://b/f", size_bytes);
    REQUIRE(file.ReadsRight(cache));
    REQUIRE(file.ReadsRight(cache));
    CHECK(file.fetched_bytes == size_bytes);
    CHECK(file.requests == (size_bytes > 8 * MIB ? 3 : 1));
    const auto stats = cache.Stats();
    CHECK(stats.hit_bytes == size_bytes);
    CHECK(stats.miss_bytes == size_bytes);
    CHECK(stats.cached_bytes == size_bytes);
    CHECK(stats.warmed_bytes == 0);
}

TEST_CASE_METHOD(Fixture, "a read fetches only the blocks that are missing", "[cache]") {
    FakeFile file("s3://b/f", MIB);
    REQUIRE(file.ReadsRight(*file.Open(cache), {5 * BLOCK_BYTES + 1, 5 * BLOCK_BYTES + 2}));
    REQUIRE(file.ReadsRight(*file.Open(cache), {2 * BLOCK_BYTES + 9, 9 * BLOCK_BYTES - 9}));
    CHECK(file.requests == 3);
    CHECK(file.fetched_bytes == 7 * BLOCK_BYTES);
}

TEST_CASE_METHOD(Fixture, "warming counts as neither hit nor miss", "[cache]") {
    FakeFile file("s3://b/f", MIB + 5);
    CHECK(file.Warm(cache).stored_bytes == MIB + 5);
    CHECK(file.Warm(cache).fetched_bytes == 0);
    const auto stats = cache.Stats();
    CHECK(stats.warmed_bytes == MIB + 5);
    CHECK(stats.hit_bytes + stats.miss_bytes == 0);
    CHECK(cache.FindNamedFile("s3://b/f") == file.key);
}

TEST_CASE_METHOD(Fixture, "versions of one path are never mixed", "[cache]") {
    FakeFile old_version("s3://b/f", MIB, "1");
    FakeFile new_version("s3://b/f", MIB, "2");
    const auto old_reader = old_version.Open(cache);
    REQUIRE(old_version.ReadsRight(*old_reader, {0, 100 * KIB}));
    CHECK(new_version.ReadsRight(cache));
    CHECK(cache.Stats().cached_bytes == MIB);
    CHECK(old_version.ReadsRight(*old_reader, {0, MIB}));
    CHECK(new_version.ReadsRight(cache));
}

TEST_CASE_METHOD(Fixture, "simultaneous misses share one download", "[cache]") {
    FakeFile file("s3://b/f", MIB);
    std::latch fetching(1);
    std::latch released(1);
    const bool first_fails = GENERATE(false, true);
    file.on_fetch = [&, is_first = std::make_shared<std::atomic<bool>>(true)] {
        if (is_first->exchange(false)) {
            fetching.count_down();
            released.wait();
            if (first_fails) {
                throw std::runtime_error("403");
            }
        }
    };
    const auto read = [&](ByteRange range) { return file.ReadsRight(*file.Open(cache), range); };
    auto first = std::async(std::launch::async, read, ByteRange{BLOCK_BYTES, MIB});
    fetching.wait();
    // It asks for the one block that is its own only after it has looked at the download under way.
    auto second = std::async(std::launch::async, read, ByteRange{0, MIB});
    while (file.requests < 2) {
        std::this_thread::yield();
    }
    released.count_down();
    CHECK(second.get());
    if (first_fails) {
        CHECK_THROWS(first.get());
    } else {
        CHECK(first.get());
    }
    CHECK(file.fetched_bytes == MIB);
    CHECK(file.IsWarm(cache));
}

TEST_CASE_METHOD(Fixture, "a failed download stores nothing and keeps no room", "[cache]") {
    FakeFile file("s3://b/f", MIB);
    file.on_fetch = [] { throw std::runtime_error("503"); };
    CHECK_THROWS(file.Warm(cache));
    CHECK(cache.CachedBytes(file.key) == 0);
    CHECK(cache.Stats().warmed_bytes == 0);
    CHECK(cache.UsableBytes() - cache.FreeBytes() < 16 * KIB);
}

TEST_CASE_METHOD(Fixture, "replaced files are evicted first, and the epoch stays", "[cache]") {
    auto files = MakeFiles("s3://b/", 5, 256 * KIB);
    cache.SetCapacity(4 * BlockCache::DiskBytes(files[0].key) + 64 * KIB);
    for (size_t number = 0; number < 4; ++number) {
        files[number].Warm(cache);
    }
    const auto epoch = cache.Epoch();
    CHECK(files[4].Warm(cache, Admission::FREE_SPACE).refusal == Refusal::NO_ROOM);
    CHECK(files[4].requests == 0);

    cache.MarkReplaced({&files[2].key, 1});
    CHECK(files[4].Warm(cache, GENERATE(Admission::FREE_SPACE, Admission::PROTECTED)).refusal == Refusal::NONE);
    CHECK_FALSE(files[2].IsWarm(cache));
    CHECK(CountWarm(files, cache) == 4);
    CHECK(cache.Epoch() == epoch);

    REQUIRE(files[0].ReadsRight(cache));
    files[2].Warm(cache);
    CHECK_FALSE(files[1].IsWarm(cache));
    CHECK(cache.Epoch() != epoch);
}

TEST_CASE_METHOD(Fixture, "one big scan leaves what was warmed or read twice", "[cache]") {
    cache.SetCapacity(4 * MIB);
    auto hot = MakeFiles("s3://b/hot", 20, 128 * KIB);
    for (size_t number = 0; number < hot.size(); ++number) {
        if (number % 2 == 0) {
            hot[number].Warm(cache);
        } else {
            REQUIRE(hot[number].ReadsRight(cache));
            REQUIRE(hot[number].ReadsRight(cache));
        }
    }
    for (auto &file : MakeFiles("s3://b/scan", 100, 128 * KIB)) {
        REQUIRE(file.ReadsRight(cache));
    }
    CHECK(cache.Stats().evicted_bytes > 8 * MIB);
    CHECK(CountWarm(hot, cache) == hot.size());
}

TEST_CASE_METHOD(Fixture, "a new working set takes the place of a stale one", "[cache]") {
    cache.SetCapacity(4 * MIB);
    for (auto &file : MakeFiles("s3://b/stale", 30, 128 * KIB)) {
        file.Warm(cache);
    }
    auto fresh = MakeFiles("s3://b/fresh", 15, 128 * KIB);
    for (int round = 0; round < 3; ++round) {
        for (auto &file : fresh) {
            REQUIRE(file.ReadsRight(cache));
        }
    }
    CHECK(CountWarm(fresh, cache) == fresh.size());
}

TEST_CASE_METHOD(Fixture, "a lower cap holds at once, even against an open file", "[cache]") {
    FakeFile file("s3://b/f", MIB);
    file.Warm(cache);
    const auto reader = file.Open(cache);
    cache.SetCapacity(100 * KIB);
    CHECK(BytesOnDisk(cache.Directory()) <= 100 * KIB);
    CHECK(file.ReadsRight(*reader, {0, MIB}));
}

TEST_CASE_METHOD(Fixture, "the hottest files are those that queries read most", "[cache]") {
    auto files = MakeFiles("s3://b/", 3, 64 * KIB);
    files[0].Warm(cache);
    for (const auto number : {2, 2, 2, 1}) {
        REQUIRE(files[number].ReadsRight(cache));
    }
    CHECK(cache.HottestFiles(MIB) == std::vector{files[2].key, files[1].key});
    CHECK(cache.HottestFiles(BlockCache::DiskBytes(files[2].key)) == std::vector{files[2].key});
}

TEST_CASE("each group's directory lies under the root, whatever its name", "[cache]") {
    const TemporaryDirectory root;
    GroupCaches groups(root.Path());
    const std::vector<std::string> names{
        "a", "..", "../b", "/", ".", "a\nb", "a%2F", "a/", "ü", std::string(300, 'x'), std::string(301, 'x')};
    FakeFile file("s3://b/../../f\n", 100);
    for (const auto &name : names) {
        groups.Configure(name, MIB);
        CHECK(groups.Find(name)->Directory().parent_path() == root.Path());
        CHECK(file.Warm(*groups.Find(name)).stored_bytes == 100);
    }
    const auto removed = groups.Find("A");
    CHECK(std::filesystem::status(removed->Directory()).permissions() == std::filesystem::perms::owner_all);
    groups.Remove("A");
    CHECK(groups.Find("a") == nullptr);
    CHECK(file.ReadsRight(*removed));
    removed->WriteNote("cursor", "1");
    CHECK_FALSE(std::filesystem::exists(removed->Directory()));
}

TEST_CASE("random work gives the right bytes, true totals and a directory within its cap", "[cache]") {
    const auto seed = GENERATE(range(1, 9));
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TemporaryDirectory temporary;
    uint64_t capacity_bytes = MIB;
    std::optional<BlockCache> cache(std::in_place, temporary / "cache", capacity_bytes);
    std::deque<FakeFile> files;
    for (int number = 0; number < 10; ++number) {
        files.emplace_back("s3://b/" + std::to_string(number), 1 + random() % (600 * KIB));
    }
    for (int step = 0; step < 300; ++step) {
        CAPTURE(step);
        auto &file = files[random() % files.size()];
        const auto epoch = cache->Epoch();
        const auto choice = random() % 20;
        if (choice < 12) {
            const auto range = RandomRange(random, file.key.size_bytes);
            const auto reader = file.Open(*cache);
            const bool was_cached = reader->Missing(BlocksOf(range)).empty();
            const auto requests = file.requests.load();
            REQUIRE(file.ReadsRight(*reader, range));
            REQUIRE((file.requests == requests) == was_cached);
        } else if (choice < 16) {
            const auto refusal = file.Warm(*cache, choice < 14 ? Admission::PROTECTED : Admission::FREE_SPACE).refusal;
            REQUIRE(file.IsWarm(*cache) == (refusal == Refusal::NONE));
        } else if (choice == 16) {
            cache->MarkReplaced({&file.key, 1});
        } else if (choice == 17) {
            const bool had_blocks = cache->CachedBytes(file.key) > 0;
            cache->Drop({&file.key, 1});
            REQUIRE(cache->CachedBytes(file.key) == 0);
            REQUIRE((!had_blocks || cache->Epoch() != epoch));
        } else if (choice == 18) {
            cache->SetCapacity(capacity_bytes = 64 * KIB + random() % (2 * MIB));
        } else {
            cache.emplace(temporary / "cache", capacity_bytes);
            REQUIRE(cache->Epoch() == epoch);
        }
        uint64_t cached_bytes = 0;
        for (const auto &each : files) {
            cached_bytes += cache->CachedBytes(each.key);
        }
        const auto stats = cache->Stats();
        REQUIRE(stats.cached_bytes == cached_bytes);
        REQUIRE(stats.corrupt_blocks == 0);
        REQUIRE(BytesOnDisk(cache->Directory()) <= capacity_bytes);
    }
}

TEST_CASE("readers, warmers and drops race in a small cache", "[cache]") {
    const TemporaryDirectory temporary;
    const auto capacity_bytes = GENERATE(4 * BLOCK_BYTES, MIB);
    BlockCache owner(temporary / "cache", capacity_bytes);
    BlockCache guest(temporary / "cache", capacity_bytes);
    owner.WriteNote("first", "!");
    auto files = MakeFiles("s3://b/", 5, 300 * KIB + 37);
    const auto work = [&](uint64_t seed) {
        std::mt19937_64 random(seed);
        auto &cache = seed == 0 ? guest : owner;
        bool is_right = true;
        for (int step = 0; step < 200; ++step) {
            auto &file = files[random() % files.size()];
            if (const auto choice = random() % 20; choice == 0) {
                cache.Drop({&file.key, 1});
            } else if (choice < 3) {
                file.Warm(cache);
            } else {
                is_right &= file.ReadsRight(*file.Open(cache), RandomRange(random, file.key.size_bytes));
            }
        }
        return is_right;
    };
    std::vector<std::future<bool>> threads;
    threads.reserve(6);
    for (uint64_t seed = 0; seed < 6; ++seed) {
        threads.push_back(std::async(std::launch::async, work, seed));
    }
    for (auto &thread : threads) {
        CHECK(thread.get());
    }
    CHECK(BytesOnDisk(owner.Directory()) <= capacity_bytes);
    CHECK(owner.Stats().corrupt_blocks == 0);
}

} // namespace
} // namespace stoker::testing
