#include "executor/storage/file_shelf.hpp"

#include "executor/storage/private_directory.hpp"

#include <numeric>
#include <unordered_set>

namespace stoker {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds RECOUNT_INTERVAL{5};
//! A listing is dear, so each one that makes room frees at least this part of the shelf.
constexpr uint64_t BATCH_DIVISOR = 32;

struct Listed {
    fs::path path;
    uint64_t disk_bytes = 0;
    //! The earliest time for a draft, which is of no use once nobody holds it.
    std::chrono::nanoseconds last_use{};
};

CopyId IdOf(const ShelfKey &key) {
    return CopyId::Of(key.name, CopyId::Of(key.folder).low);
}

//! Lists only the names that a shelf gives, the least recently used first.
std::vector<Listed> List(const fs::path &directory, const std::unordered_set<CopyId> &left_out = {}) {
    std::vector<Listed> files;
    TryOnDisk([&] {
        if (!FindPrivateDirectory(directory, false)) {
            return;
        }
        for (const auto &entry : fs::recursive_directory_iterator(directory)) {
            const bool is_draft = entry.path().extension() == ".draft";
            const auto name = is_draft ? entry.path().stem().stem() : entry.path().filename();
            const auto id = CopyId::Parse(name.native());
            struct stat status{};
            if (id && (is_draft || !left_out.contains(*id)) && lstat(entry.path().c_str(), &status) == 0 &&
                S_ISREG(status.st_mode)) {
                const auto last_use =
                    std::chrono::seconds(status.st_atim.tv_sec) + std::chrono::nanoseconds(status.st_atim.tv_nsec);
                files.push_back({entry.path(), static_cast<uint64_t>(status.st_blocks) * S_BLKSIZE,
                                 is_draft ? std::chrono::nanoseconds(0) : last_use});
            }
        }
    });
    std::ranges::sort(files, {}, &Listed::last_use);
    return files;
}

uint64_t SumOf(const std::vector<Listed> &files) {
    return std::transform_reduce(files.begin(), files.end(), uint64_t{0}, std::plus(),
                                 std::mem_fn(&Listed::disk_bytes));
}

bool RemoveUnlessOpen(const fs::path &path) {
    bool removed = false;
    TryOnDisk([&] {
        const auto file = DiskFile::Open(path);
        removed = !file || (file->TryLock() && fs::remove(path));
    });
    return removed;
}

//! Returns what is left.
uint64_t TrimTo(const std::vector<Listed> &files, uint64_t limit_bytes) {
    auto left_bytes = SumOf(files);
    for (const auto &file : files) {
        if ((left_bytes > limit_bytes || file.last_use.count() == 0) && RemoveUnlessOpen(file.path)) {
            left_bytes -= file.disk_bytes;
        }
    }
    return left_bytes;
}

} // namespace

FileShelf::FileShelf(fs::path directory, std::function<bool()> let_go, ProcessBudget &budget)
    : root(std::move(directory)), let_go(std::move(let_go)), budget(budget),
      tenancy(budget.disk.Join({root, [this] { return HeldBytes(); }, std::bind_front(&FileShelf::GiveWay, this)})) {}

std::shared_ptr<const SealedFile> FileShelf::Open(const ShelfKey &key) const {
    std::shared_ptr<const SealedFile> file;
    TryOnDisk([&] {
        if (const auto folder = PathOf(key.folder);
            FindPrivateDirectory(root, false) && FindPrivateDirectory(folder, false)) {
            file = SealedFile::Open(folder / IdOf(key).Name(), IdOf(key), budget.mappings);
        }
    });
    if (file) {
        file->RecordUse();
    }
    return file;
}

FileDraft FileShelf::Begin(const ShelfKey &key, uint64_t size_bytes) {
    FindPrivateDirectory(root, true);
    FindPrivateDirectory(PathOf(key.folder), true);
    FileDraft draft(PathOf(key.folder), IdOf(key), size_bytes, budget);
    held_bytes += SealedFile::FileBytes(size_bytes);
    return draft;
}

void FileShelf::Remove(const ShelfKey &key) const {
    TryOnDisk([&] { return FindPrivateDirectory(root, false) && fs::remove(PathOf(key.folder) / IdOf(key).Name()); });
}

void FileShelf::RemoveFolder(std::string_view folder) const {
    TryOnDisk([&] { return FindPrivateDirectory(root, false) && fs::remove_all(PathOf(folder)) > 0; });
}

uint64_t FileShelf::DiskBytes(std::string_view folder) const {
    return SumOf(List(PathOf(folder)));
}

uint64_t FileShelf::Trim(std::string_view folder, uint64_t limit_bytes) const {
    return TrimTo(List(PathOf(folder)), limit_bytes);
}

void FileShelf::RemoveAllBut(std::string_view folder, const std::vector<std::string> &kept_names) const {
    std::unordered_set<CopyId> kept;
    for (const auto &name : kept_names) {
        kept.insert(IdOf({std::string(folder), name}));
    }
    TrimTo(List(PathOf(folder), kept), 0);
}

void FileShelf::RemoveUnusedFor(std::chrono::seconds age) const {
    const auto oldest_kept = (std::chrono::system_clock::now() - age).time_since_epoch();
    for (const auto &file : List(root)) {
        if (file.last_use <= oldest_kept) {
            RemoveUnlessOpen(file.path);
        }
    }
}

fs::path FileShelf::PathOf(std::string_view folder) const {
    return root / FileNameFor(folder);
}

uint64_t FileShelf::HeldBytes() {
    if (const auto now = std::chrono::steady_clock::now(); now >= recount_at.load()) {
        recount_at = now + RECOUNT_INTERVAL;
        held_bytes = SumOf(List(root));
    }
    return held_bytes;
}

void FileShelf::GiveWay(uint64_t size_bytes, bool is_urgent) {
    auto files = List(root);
    const auto before_bytes = SumOf(files);
    const auto limit_bytes = before_bytes - std::min(before_bytes, std::max(size_bytes, before_bytes / BATCH_DIVISOR));
    held_bytes = TrimTo(files, limit_bytes);
    // Twice as many files are closed in each round, so that few listings are needed.
    bool has_more = is_urgent && let_go;
    for (size_t count = 1; has_more && held_bytes > limit_bytes; count *= 2) {
        for (size_t closed = 0; closed < count && has_more; ++closed) {
            has_more = let_go();
        }
        held_bytes = TrimTo(List(root), limit_bytes);
    }
}

} // namespace stoker
