#include "executor/cache/block_file.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/unit/cache/fake_file.hpp"

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include <csignal>
#include <sys/resource.h>

namespace stoker::testing {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t CAPACITY_BYTES = 8 << 20;

struct WarmFixture {
    WarmFixture() {
        file.Warm(*cache);
        file.fetched_bytes = 0;
        epoch = cache->Epoch();
    }

    void Restart() { cache.emplace(temporary / "cache", CAPACITY_BYTES); }
    void Overwrite(uint64_t offset, std::span<const std::byte> bytes) {
        DiskFile::Open(file.CopyIn(*cache))->WriteAt(offset, bytes);
    }
    //! The directory's time may be too coarse to tell our change from the cache's own last one.
    void Remove(const fs::path &path) {
        fs::remove(path);
        fs::last_write_time(path.parent_path(), fs::last_write_time(path.parent_path()) + std::chrono::seconds(1));
    }

    TemporaryDirectory temporary;
    std::optional<BlockCache> cache{std::in_place, temporary / "cache", CAPACITY_BYTES};
    FakeFile file{"s3://b/f", 40 * BLOCK_BYTES + 37};
    const FileShape shape = BlockFile::ShapeOf(file.key);
    uint64_t epoch = 0;
};

TEST_CASE_METHOD(WarmFixture, "blocks, notes and the epoch survive a restart", "[cache]") {
    cache->WriteNote("job/1", "cursor");
    Restart();
    CHECK(file.ReadsRight(*cache));
    CHECK(file.fetched_bytes == 0);
    CHECK(cache->Epoch() == epoch);
    CHECK(cache->ReadNote("job/1") == "cursor");
    cache->WriteNote("job/1", "");
    CHECK_FALSE(cache->ReadNote("job/1"));
}

TEST_CASE_METHOD(WarmFixture, "only damaged blocks are fetched again", "[cache]") {
    Overwrite(shape.BlockOffset(3), std::vector<std::byte>(BLOCK_BYTES));
    Overwrite(shape.BlockOffset(7), std::span(file.bytes).subspan(8 * BLOCK_BYTES, BLOCK_BYTES));
    Overwrite(shape.SlotOffset(9), std::span(file.bytes).first(8));
    fs::resize_file(file.CopyIn(*cache), shape.BlockOffset(40) + 10);
    CHECK(file.ReadsRight(*cache));
    CHECK(file.fetched_bytes == 3 * BLOCK_BYTES + 37);
    CHECK(cache->Stats().corrupt_blocks == 4);
    CHECK(cache->Epoch() != epoch);
    CHECK(file.IsWarm(*cache));
}

TEST_CASE_METHOD(WarmFixture, "a copy whose header is damaged or of another format is rebuilt", "[cache]") {
    Overwrite(GENERATE(7, 8, 16, 24, 32, 56), std::array{std::byte{0x7f}, std::byte{0x7f}});
    if (GENERATE(false, true)) {
        Restart();
    }
    CHECK_FALSE(file.IsWarm(*cache));
    CHECK(file.ReadsRight(*cache));
    CHECK(file.IsWarm(*cache));
    CHECK(cache->Stats().corrupt_blocks == 1);
    CHECK(cache->Epoch() != epoch);
}

TEST_CASE_METHOD(WarmFixture, "another file's copy is not taken for this one's", "[cache]") {
    FakeFile other("s3://b/g", file.key.size_bytes);
    fs::copy_file(file.CopyIn(*cache), other.CopyIn(*cache));
    CHECK(other.ReadsRight(*cache));
}

TEST_CASE_METHOD(WarmFixture, "a removed copy changes the epoch and the totals", "[cache]") {
    Remove(file.CopyIn(*cache));
    if (GENERATE(false, true)) {
        Restart();
    }
    CHECK(cache->Epoch() != epoch);
    CHECK(cache->Stats().cached_bytes == 0);
}

TEST_CASE_METHOD(WarmFixture, "a wiped directory forgets its notes, and fills again", "[cache]") {
    cache->WriteNote("cursor", "7");
    const auto reader = file.Open(*cache);
    fs::remove_all(cache->Directory());
    CHECK(file.ReadsRight(*reader, {0, file.key.size_bytes}));
    CHECK(cache->Epoch() == 0);
    CHECK_FALSE(cache->ReadNote("cursor"));
    CHECK(file.Warm(*cache).stored_bytes == file.key.size_bytes);
    CHECK(cache->Epoch() != epoch);
    CHECK(cache->Stats().cached_bytes == file.key.size_bytes);
}

TEST_CASE_METHOD(WarmFixture, "a disk that takes no more fails no read, and says so until it heals", "[cache]") {
    FakeFile other("s3://b/g", 40 * BLOCK_BYTES);
    bool reads_right = false;
    Refusal refusal{};
    {
        // No assertion in here, as the test's own output may go to a file.
        rlimit before{};
        getrlimit(RLIMIT_FSIZE, &before);
        const rlimit full{GENERATE(rlim_t{0}, 3 * BLOCK_BYTES), before.rlim_max};
        auto *const handler = std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &full);
        const boost::scope::scope_exit heal([&] {
            setrlimit(RLIMIT_FSIZE, &before);
            std::signal(SIGXFSZ, handler);
        });
        reads_right = other.ReadsRight(*cache) && file.ReadsRight(*cache);
        refusal = other.Warm(*cache).refusal;
    }
    CHECK(reads_right);
    CHECK(refusal == Refusal::DISK_FAILED);
    CHECK(file.fetched_bytes == 0);
    CHECK(cache->CachedBytes(other.key) == 0);
    CHECK(cache->Stats().error.starts_with("cannot write to the cache directory"));
    CHECK(other.ReadsRight(*cache));
    CHECK(other.IsWarm(*cache));
    CHECK(cache->Stats().error.empty());
}

TEST_CASE_METHOD(WarmFixture, "a directory that cannot be made fails no read", "[cache]") {
    BlockCache blocked(file.CopyIn(*cache) / "below a file", CAPACITY_BYTES);
    CHECK(file.ReadsRight(blocked));
    CHECK(file.Warm(blocked).refusal == Refusal::DISK_FAILED);
    CHECK_FALSE(blocked.Stats().error.empty());
}

TEST_CASE_METHOD(WarmFixture, "a guest reads what the owner stored, stores nothing, and takes over", "[cache]") {
    BlockCache guest(cache->Directory(), CAPACITY_BYTES);
    FakeFile other("s3://b/g", 1000);
    CHECK_FALSE(guest.IsOwner());
    CHECK(file.ReadsRight(guest));
    CHECK(file.fetched_bytes == 0);
    CHECK(other.ReadsRight(guest));
    CHECK(other.Warm(guest).refusal == Refusal::NOT_OWNER);
    CHECK(guest.Stats().cached_bytes == file.key.size_bytes);

    if (GENERATE(false, true)) {
        cache.reset();
    } else {
        cache->Release();
        CHECK(cache->Stats().cached_bytes == file.key.size_bytes);
    }
    CHECK(guest.IsOwner());
    CHECK(other.Warm(guest).stored_bytes == 1000);
    CHECK(guest.Stats().cached_bytes == file.key.size_bytes + 1000);
    CHECK(guest.Epoch() == epoch);
}

TEST_CASE_METHOD(WarmFixture, "the owner learns what a guest has dropped", "[cache]") {
    BlockCache(cache->Directory(), CAPACITY_BYTES).DropAll();
    CHECK(cache->Epoch() != epoch);
    CHECK(cache->Stats().cached_bytes == 0);
}

} // namespace
} // namespace stoker::testing
