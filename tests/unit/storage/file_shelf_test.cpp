#include "executor/storage/file_shelf.hpp"

#include "tests/unit/storage/fake_disk.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include <random>

namespace stoker::testing {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t MIB = 1 << 20;

struct ShelfFixture : FakeDisk {
    std::shared_ptr<const SealedFile> Put(const std::string &name, uint64_t size_bytes) {
        auto draft = shelf.Begin({"index", name}, size_bytes);
        std::ranges::fill(draft.Bytes(), std::byte{7});
        return std::move(draft).Seal();
    }
    std::shared_ptr<const SealedFile> Get(const std::string &name) { return shelf.Open({"index", name}); }
    std::vector<fs::path> Files() { return {fs::directory_iterator(temporary / "shelf/index"), {}}; }

    std::vector<std::shared_ptr<const SealedFile>> in_use;
    FileShelf shelf{temporary / "shelf", [this] { return !in_use.empty() && (in_use.pop_back(), true); }, budget};
};

TEST_CASE_METHOD(ShelfFixture, "a sealed file is there for another process, and a draft is not", "[storage]") {
    const uint64_t size_bytes = GENERATE(0, 1, 4096, 10'001);
    FileShelf other(temporary / "shelf", {}, budget);
    auto draft = shelf.Begin({"index", "a"}, 20'000);
    std::ranges::fill(draft.Bytes(), std::byte{7});
    draft.Resize(size_bytes / 2);
    draft.Resize(size_bytes);
    CHECK(other.Trim("index", 0) > 0);
    CHECK_FALSE(other.Open({"index", "a"}));
    const auto sealed = std::move(draft).Seal();
    CHECK(sealed->IsUnchanged());

    const auto file = other.Open({"index", "a"});
    REQUIRE(file);
    CHECK(file->Verify(0, size_bytes));
    CHECK_FALSE(file->Verify(1, size_bytes));
    CHECK(std::cmp_equal(std::ranges::count(file->Bytes(), std::byte{7}), size_bytes / 2));
    CHECK(file->Bytes().size() == size_bytes);
    CHECK_FALSE(other.Open({"other", "a"}));
}

TEST_CASE_METHOD(ShelfFixture, "a draft that is dropped, or whose process died, leaves nothing", "[storage]") {
    {
        const auto draft = shelf.Begin({"index", "a"}, 100);
        fs::copy_file(Files().at(0), temporary / "shelf/index/" + CopyId().Name() + ".1.draft");
    }
    CHECK(Files().size() == 1);
    shelf.RemoveUnusedFor(std::chrono::hours(1));
    CHECK(Files().empty());
    CHECK(budget.mappings.Used() + budget.descriptors.Used() == 0);
}

TEST_CASE_METHOD(ShelfFixture, "no damaged byte of a sealed file goes unnoticed", "[storage]") {
    constexpr uint64_t SIZE_BYTES = 9000;
    std::mt19937 random(1);
    for (uint64_t from_end = 1; from_end <= SealedFile::FileBytes(SIZE_BYTES); from_end += from_end < 64 ? 1 : 499) {
        const auto mapped = Put("a", SIZE_BYTES);
        const auto disk = DiskFile::Open(Files().at(0));
        const auto offset = SealedFile::FileBytes(SIZE_BYTES) - from_end;
        std::byte byte{};
        disk->ReadAt(offset, BytesIn(byte));
        byte ^= static_cast<std::byte>(1U << random() % 8);
        disk->WriteAt(offset, BytesIn(byte));
        CAPTURE(offset);
        CHECK_FALSE(mapped->IsUnchanged());
        const auto file = Get("a");
        CHECK_FALSE((file && file->Verify(0, SIZE_BYTES)));
        CHECK_FALSE(Get("a"));
    }
}

TEST_CASE_METHOD(ShelfFixture, "a file that is cut short or another's is not opened", "[storage]") {
    const auto mapped = Put("a", 9000);
    const auto path = Files().at(0);
    if (GENERATE(false, true)) {
        fs::resize_file(path, GENERATE(0, 5000));
    } else {
        Put("b", 9000);
        fs::rename(Files().at(Files().at(0) == path ? 1 : 0), path);
    }
    CHECK_FALSE(mapped->IsUnchanged());
    CHECK_FALSE(Get("a"));
}

TEST_CASE_METHOD(ShelfFixture, "trimming spares the files that are open", "[storage]") {
    const auto open = Put("open", MIB);
    Put("closed", MIB);
    CHECK(shelf.Trim("index", 0) == shelf.DiskBytes("index"));
    CHECK(Get("open"));
    CHECK_FALSE(Get("closed"));
    Put("kept", 10);
    Put("other", 10);
    shelf.RemoveAllBut("index", {"kept"});
    CHECK((Get("open") && Get("kept") && !Get("other")));
    shelf.RemoveFolder("index");
    CHECK(shelf.DiskBytes("index") == 0);
    CHECK(open->Verify(0, MIB));
}

TEST_CASE_METHOD(ShelfFixture, "a shelf leaves a tenth of the disk free, and gives way as it fills", "[storage]") {
    for (int number = 0; number < 12; ++number) {
        Put(std::to_string(number), MIB);
        CHECK(FreeBytes() >= TOTAL_BYTES / 10);
    }
    CHECK(Files().size() == 8);
    for (int number = 0; number < 4; ++number) {
        in_use.push_back(Put("used " + std::to_string(number), 2 * MIB));
    }
    CHECK_THROWS_AS(Put("more", 2 * MIB), OverBudget);
    CHECK(in_use.size() == 4);

    others_bytes = 2 * MIB;
    budget.disk.Relieve(temporary.Path());
    CHECK(FreeBytes() >= TOTAL_BYTES / 10);
    CHECK(in_use.size() == 3);
}

TEST_CASE_METHOD(ShelfFixture, "mappings are refused past the budget, and come back", "[storage]") {
    while (in_use.size() < budget.mappings.Limit()) {
        in_use.push_back(Put("a", 10));
    }
    CHECK_THROWS_AS(Get("a"), OverBudget);
    CHECK_THROWS_AS(Put("b", 10), OverBudget);
    CHECK(budget.descriptors.Used() == 0);
    in_use.pop_back();
    CHECK(Get("a"));
}

} // namespace
} // namespace stoker::testing
