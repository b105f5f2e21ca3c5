#include "executor/cache/block_file.hpp"
#include "executor/cache/parquet_layout.hpp"
#include "executor/lookup/index/key_manifest.hpp"
#include "executor/storage/file_shelf.hpp"
#include "executor/storage/temporary_folder.hpp"
#include "tools/fuzz/check.hpp"

#include <fmt/format.h>
#include <fuzzer/FuzzedDataProvider.h>

#include <fstream>
#include <set>

namespace stoker::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t KEYS = 300;
constexpr const char *DATA_FILE = "data file";

fs::path EmptyFolder() {
    static const TemporaryFolder folder(fs::temp_directory_path());
    remove_all(folder.path);
    create_directory(folder.path);
    permissions(folder.path, fs::perms::owner_all);
    return folder.path;
}

//! Overwrites, cuts and lengthens the folder's files, as the input says.
void Damage(const fs::path &folder, FuzzedDataProvider &input) {
    std::set<std::pair<uint64_t, fs::path>> by_size;
    for (const auto &entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) {
            by_size.emplace(entry.file_size(), entry.path());
        }
    }
    while (input.remaining_bytes() > 0) {
        const auto &[size, path] =
            *std::next(by_size.begin(), input.ConsumeIntegralInRange<ptrdiff_t>(0, std::ssize(by_size) - 1));
        // Headers and footers are where most can go wrong.
        const auto distance =
            input.ConsumeIntegralInRange<uint64_t>(0, input.ConsumeBool() ? size : std::min<uint64_t>(size, 128));
        const auto offset = input.ConsumeBool() ? size - distance : distance;
        const auto bytes = input.ConsumeRandomLengthString(32);
        if (bytes.empty()) {
            resize_file(path, offset);
        } else {
            std::fstream(path).seekp(static_cast<std::streamoff>(offset)) << bytes;
        }
    }
}

void CheckBlockFile(FuzzedDataProvider &input) {
    const FileKey key{"s3://bucket/file.parquet", 3 * BLOCK_BYTES + 100};
    std::vector<std::byte> content(key.size_bytes);
    std::ranges::generate(content, [next = 0U]() mutable { return static_cast<std::byte>(next++ % 251); });
    const auto blocks = BlocksOf({0, key.size_bytes});
    const auto path = EmptyFolder() / "copy";
    BlockFile::Create(path, key)->Write(blocks, content);
    const bool is_whole = input.remaining_bytes() == 0;
    Damage(path.parent_path(), input);

    const auto file = BlockFile::Open(path);
    Check(file || !is_whole, "a whole copy opens");
    if (!file) {
        return;
    }
    Check(file->Holds(key) && file->StoredKey() == key, "a header that passes is the one that was written");
    Check(std::isfinite(file->Heat()), "heat can be compared");
    std::vector<std::byte> read(content.size());
    const auto unread = file->Read(blocks, read).unread;
    for (uint64_t block = 0; block < blocks.end; block++) {
        const auto bytes = file->Shape().BytesOf({block, block + 1});
        Check(unread[block] ? !is_whole
                            : std::ranges::equal(std::span(read).subspan(bytes.begin, bytes.Size()),
                                                 std::span(content).subspan(bytes.begin, bytes.Size())),
              "a block that is given has the store's bytes");
    }
}

uint64_t HashOf(uint32_t row) {
    return (row + 1) * 0x9E3779B97F4A7C15;
}

void StoreKeys(const Space &space) {
    const auto file = std::make_shared<FileKeys>(FileKeys{.name = DATA_FILE, .row_count = KEYS});
    std::vector<KeyEntry> entries;
    entries.reserve(KEYS);
    for (uint32_t row = 0; row < KEYS; row++) {
        entries.push_back({HashOf(row), 0, row});
    }
    const std::array<uint32_t, 1> places{0};
    const auto run = std::make_shared<const KeyRun>(std::array{KeyRun::Input{entries, places}},
                                                    std::array<const FileKeys *, 1>{file.get()}, KEYS, space, [] {});
    KeyManifest::Of("key", KeyIndex({{file}}, {run}), {}).Write(space);
}

//! With `is_sealed` the damage is done to the manifest's content, under good checksums, and it must only not crash.
void CheckLookupFiles(FuzzedDataProvider &input, bool is_sealed) {
    const auto folder = EmptyFolder();
    FileShelf shelf(folder);
    Budget budget;
    const Space space{budget, UINT32_MAX, UINT32_MAX, &shelf, "keys"};
    StoreKeys(space);
    const bool is_whole = input.remaining_bytes() == 0;
    if (is_sealed) {
        const ShelfKey name{space.folder, fmt::format("manifest {}", LOOKUP_FORMAT)};
        const auto good = shelf.Open(name);
        auto draft = shelf.Begin(name, good->Bytes().size());
        std::ranges::copy(good->Bytes(), draft.Bytes().begin());
        while (input.remaining_bytes() > 0) {
            const auto place = input.ConsumeIntegralInRange<size_t>(0, draft.Bytes().size() - 1);
            draft.Bytes()[place] = std::byte{input.ConsumeIntegral<uint8_t>()};
        }
        std::ignore = std::move(draft).Seal();
    }
    Damage(folder, input);

    const auto manifest = KeyManifest::Read(space);
    const auto known = manifest ? manifest->Open({DATA_FILE}, space, [] {}) : KnownKeys();
    Check(!known.files.empty() || !is_whole, "whole keys open");
    if (known.files.empty()) {
        return;
    }
    const KeyIndex keys({{known.files.at(DATA_FILE)}}, known.runs);
    for (uint32_t row = 0; row < KEYS; row++) {
        std::vector<RowAddress> found;
        keys.FindAll(std::array{HashOf(row)}, found);
        Check(is_sealed || found == std::vector{RowAddress{0, row}}, "keys that open find every row");
    }
}

void CheckParquetFooter(FuzzedDataProvider &input) {
    const auto footer = input.ConsumeRemainingBytes<uint8_t>();
    if (const auto layout = ParseParquetLayout(std::as_bytes(std::span(footer)))) {
        Check(layout->columns > 0 && layout->RowGroups() * layout->columns == layout->chunks.size(),
              "each row group has each column");
        Check(std::ranges::is_sorted(layout->chunks, {}, &ByteRange::begin), "chunks ascend");
    }
}

} // namespace
} // namespace stoker::fuzz

//! The last byte chooses the reader.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzedDataProvider input(data, size);
    const auto reader = input.ConsumeIntegralInRange<uint8_t>(0, 3);
    if (reader == 0) {
        stoker::fuzz::CheckParquetFooter(input);
    } else if (reader == 1) {
        stoker::fuzz::CheckBlockFile(input);
    } else {
        stoker::fuzz::CheckLookupFiles(input, reader == 3);
    }
    return 0;
}
