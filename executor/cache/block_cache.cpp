#include "executor/cache/block_cache.hpp"

#include "executor/cache/cache_space.hpp"
#include "executor/cache/shared_file.hpp"

namespace stoker {

BlockCache::BlockCache(std::filesystem::path directory, uint64_t capacity_bytes, std::function<bool()> is_allowed,
                       DiskBudget &disk)
    : space(std::make_shared<CacheSpace>(std::move(directory), capacity_bytes, std::move(is_allowed), disk)),
      open_files(std::make_shared<SharedFiles>(space)) {}

const std::filesystem::path &BlockCache::Directory() const {
    return space->directory.path;
}

bool BlockCache::IsOwner() {
    return space->IsOwner();
}

void BlockCache::Release() {
    space->Release();
}

void BlockCache::SetCapacity(uint64_t capacity_bytes) {
    space->SetCapacity(capacity_bytes);
}

CacheStats BlockCache::Stats() {
    return space->Stats();
}

uint64_t BlockCache::UsableBytes() const {
    return space->UsableBytes();
}

uint64_t BlockCache::FreeBytes() {
    return space->FreeBytes();
}

uint64_t BlockCache::DiskBytes(const FileKey &file) {
    const auto shape = BlockFile::ShapeOf(file);
    return shape.OverheadBytes() + shape.DiskBytes(shape.Blocks());
}

uint64_t BlockCache::CachedBytes(const FileKey &file) {
    uint64_t cached_bytes = 0;
    if (const auto copy = space->OpenCopy(file)) {
        TryOnDisk([&] { cached_bytes = copy->Shape().ContentBytes(copy->Present(copy->Shape().Blocks())); });
    }
    return cached_bytes;
}

std::optional<FileKey> BlockCache::FindNamedFile(const std::string &path) {
    const auto copy = space->OpenCopy(IdOf({path}));
    const FileKey key{path, copy ? copy->Shape().size_bytes : 0};
    return copy && copy->Holds(key) ? std::optional(key) : std::nullopt;
}

uint64_t BlockCache::ContentBytes() {
    return space->directory.PublishedUsage().content_bytes;
}

void BlockCache::MarkForLake(const FileKey &file, uint64_t mark) {
    if (const auto copy = space->OpenCopy(file)) {
        TryOnDisk([&] { copy->SetLakeMark(mark); });
    }
}

std::vector<ListedCopy> BlockCache::Files(const std::stop_token &stop) {
    std::vector<ListedCopy> files;
    for (const auto id : space->directory.Files()) {
        TryOnDisk([&] {
            const auto copy = stop.stop_requested() ? nullptr : BlockFile::Open(space->directory.PathOf(id));
            if (auto key = copy ? copy->StoredKey() : std::nullopt) {
                files.push_back({std::move(*key), copy->LakeMark()});
            }
        });
    }
    return files;
}

std::vector<FileKey> BlockCache::HottestFiles(uint64_t limit_bytes) {
    std::vector<std::pair<double, FileKey>> read_files;
    for (const auto id : space->directory.Files()) {
        TryOnDisk([&] {
            const auto copy = BlockFile::Open(space->directory.PathOf(id));
            const auto heat = copy ? copy->Heat() : 0;
            if (heat > 0 && copy->StoredKey()) {
                read_files.emplace_back(heat, *copy->StoredKey());
            }
        });
    }
    std::ranges::sort(read_files, std::greater());
    std::vector<FileKey> hottest;
    for (auto &[heat, file] : read_files) {
        if (DiskBytes(file) <= limit_bytes) {
            limit_bytes -= DiskBytes(file);
            hottest.push_back(std::move(file));
        }
    }
    return hottest;
}

void BlockCache::Protect(std::span<const FileKey> files) {
    space->Protect(files);
}

void BlockCache::MarkReplaced(std::span<const FileKey> files) {
    space->MarkReplaced(files);
}

void BlockCache::Drop(std::span<const FileKey> files) {
    std::vector<CopyId> ids(files.size());
    std::ranges::transform(files, ids.begin(), IdOf);
    space->Drop(ids);
}

void BlockCache::DropAll() {
    space->Drop(space->directory.Files());
}

void BlockCache::DropPaths(std::span<const std::string> paths) {
    std::vector<CopyId> ids;
    for (const auto &path : paths) {
        for (const auto id : {IdOf({path}), IdOf({path, 0, FileKey::ANY_VERSION})}) {
            if (space->OpenCopy(id)) {
                ids.push_back(id);
            }
        }
    }
    if (!ids.empty()) {
        space->Drop(ids);
    }
}

void BlockCache::RemoveOtherFormats() {
    // An owner's first look at the directory removes them all, so either none is left or the first file is one.
    bool has_other = false;
    if (const auto files = space->directory.Files(); !files.empty()) {
        TryOnDisk([&] { has_other = BlockFile::IsOfOtherFormat(space->directory.PathOf(files.front())); });
    }
    if (has_other) {
        space->TidyUp();
    }
}

uint64_t BlockCache::Epoch() {
    return space->Epoch();
}

std::optional<std::string> BlockCache::ReadNote(std::string_view name) {
    return space->directory.ReadNote(name);
}

void BlockCache::WriteNote(std::string_view name, std::string_view text) {
    space->WriteNote(name, text);
}

} // namespace stoker
