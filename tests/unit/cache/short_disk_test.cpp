#include "tests/unit/cache/fake_file.hpp"
#include "tests/unit/storage/fake_disk.hpp"

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

namespace stoker::testing {
namespace {

constexpr uint64_t MIB = 1 << 20;

struct ShortDisk : FakeDisk {
    void Fill(BlockCache &filled, int files) {
        for (int number = 0; number < files; ++number) {
            FakeFile file(fmt::format("s3://b/{}", number), MIB);
            CHECK(file.ReadsRight(filled));
            CHECK(file.IsWarm(filled));
            CHECK(FreeBytes() >= TOTAL_BYTES / 10);
        }
    }

    BlockCache cache{temporary / "cache", 1000 * MIB, {}, budget.disk};
};

TEST_CASE_METHOD(ShortDisk, "a cache leaves a tenth of its disk free", "[cache]") {
    Fill(cache, 12);
    CHECK(cache.Stats().cached_bytes == 8 * MIB);
    CHECK(cache.UsableBytes() < 10 * MIB);
    CHECK(FakeFile("s3://b/large", 12 * MIB).ReadsRight(cache));
    CHECK(FreeBytes() >= TOTAL_BYTES / 10);
}

TEST_CASE_METHOD(ShortDisk, "a cache gives way as others fill the disk, with its open files too", "[cache]") {
    FakeFile open("s3://b/open", MIB);
    const auto reader = open.Open(cache);
    CHECK(open.ReadsRight(*reader, {0, MIB}));
    Fill(cache, 7);

    others_bytes = 3 * MIB;
    budget.disk.Relieve(temporary.Path());
    CHECK(cache.Stats().cached_bytes == 5 * MIB);
    CHECK(open.IsWarm(cache));

    while (others_bytes < 9 * MIB) {
        others_bytes += MIB;
        budget.disk.Relieve(temporary.Path());
    }
    CHECK(cache.Stats().cached_bytes == 0);
    CHECK(open.ReadsRight(*reader, {0, MIB}));
    CHECK(open.fetched_bytes == 2 * MIB);
}

TEST_CASE_METHOD(ShortDisk, "two caches share a disk that is short", "[cache]") {
    BlockCache other(temporary / "other", 1000 * MIB, {}, budget.disk);
    Fill(cache, 9);
    Fill(other, 9);
    CHECK(cache.Stats().cached_bytes == 4 * MIB);
    CHECK(other.Stats().cached_bytes == 4 * MIB);
}

TEST_CASE("a warm file is read from the disk when no descriptor may stay open", "[cache]") {
    const TemporaryDirectory temporary;
    BlockCache cache(temporary / "cache", 8 * MIB);
    auto &descriptors = ProcessBudget::Get().descriptors;
    const auto all = descriptors.TryTake(descriptors.Limit());
    REQUIRE(all);
    FakeFile file("s3://b/f", MIB);
    CHECK(file.ReadsRight(cache));
    CHECK(file.ReadsRight(cache));
    CHECK(file.fetched_bytes == MIB);
}

} // namespace
} // namespace stoker::testing
