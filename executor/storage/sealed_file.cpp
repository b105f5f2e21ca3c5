#include "executor/storage/sealed_file.hpp"

#include <xxhash.h>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace stoker {
namespace {

constexpr uint64_t PAGE_BYTES = SealedFile::PAGE_BYTES;

struct Footer {
    std::array<char, 8> magic{'S', 'T', 'O', 'K', 'S', 'E', 'L', '1'};
    uint64_t size_bytes = 0;
    CopyId id;

    bool operator==(const Footer &) const = default;
};

uint64_t PagesOf(uint64_t size_bytes) {
    return (size_bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

uint64_t SlotOffset(uint64_t content_bytes, uint64_t page) {
    return content_bytes + page * sizeof(uint64_t);
}

uint64_t Checksum(std::span<const std::byte> content, uint64_t page, CopyId id) {
    const auto rest = content.subspan(page * PAGE_BYTES);
    return XXH3_64bits_withSeed(rest.data(), std::min(rest.size(), PAGE_BYTES), id.low + content.size() + page);
}

} // namespace

SealedFile::SealedFile(Mapping mapping, uint64_t size_bytes, CopyId id, std::filesystem::path path,
                       const struct stat &status)
    : mapping(std::move(mapping)), size_bytes(size_bytes), id(id), path(std::move(path)), status(status),
      is_verified(PagesOf(size_bytes)) {}

std::shared_ptr<const SealedFile> SealedFile::Open(const std::filesystem::path &path, CopyId id, Allowance &mappings) {
    std::error_code absent;
    const auto file = is_regular_file(symlink_status(path, absent)) ? DiskFile::Open(path) : std::nullopt;
    if (!file || !file->TryLockShared()) {
        return nullptr;
    }
    const auto status = file->Status();
    const auto length = static_cast<uint64_t>(status.st_size);
    Footer footer;
    if (length < sizeof(footer) || file->ReadAt(length - sizeof(footer), BytesIn(footer)) != sizeof(footer) ||
        footer != Footer{.size_bytes = footer.size_bytes, .id = id} || footer.size_bytes > length ||
        FileBytes(footer.size_bytes) != length) {
        return nullptr;
    }
    return std::shared_ptr<const SealedFile>(
        new SealedFile(Mapping(*file, length, false, mappings), footer.size_bytes, id, path, status));
}

uint64_t SealedFile::FileBytes(uint64_t content_bytes) {
    return SlotOffset(content_bytes, PagesOf(content_bytes)) + sizeof(Footer);
}

void SealedFile::Finish(std::span<std::byte> file, uint64_t content_bytes, CopyId id) {
    for (uint64_t page = 0; page < PagesOf(content_bytes); ++page) {
        const auto checksum = Checksum(file.first(content_bytes), page, id);
        std::memcpy(&file[SlotOffset(content_bytes, page)], &checksum, sizeof(checksum));
    }
    const Footer footer{.size_bytes = content_bytes, .id = id};
    std::memcpy(file.last(sizeof(footer)).data(), &footer, sizeof(footer));
}

bool SealedFile::IsUnchanged() const {
    struct stat now{};
    return path.empty() ||
           (lstat(path.c_str(), &now) == 0 && now.st_ino == status.st_ino && now.st_size == status.st_size &&
            now.st_mtim.tv_sec == status.st_mtim.tv_sec && now.st_mtim.tv_nsec == status.st_mtim.tv_nsec);
}

void SealedFile::RecordUse() const {
    const std::array times{timespec{.tv_nsec = UTIME_NOW}, timespec{.tv_nsec = UTIME_OMIT}};
    utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool SealedFile::VerifyPage(uint64_t page) const {
    uint64_t expected = 0;
    std::memcpy(&expected, &mapping.Bytes()[SlotOffset(size_bytes, page)], sizeof(expected));
    if (Checksum(Bytes(), page, id) != expected) {
        RemoveFromDisk();
        return false;
    }
    is_verified[page].store(true, std::memory_order_relaxed);
    return true;
}

void SealedFile::RemoveFromDisk() const {
    // Another process may have put a good file in its place already.
    if (struct stat now{}; lstat(path.c_str(), &now) == 0 && now.st_ino == status.st_ino) {
        unlink(path.c_str());
    }
}

} // namespace stoker
