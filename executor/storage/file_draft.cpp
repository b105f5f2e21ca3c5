#include "executor/storage/file_draft.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <array>
#include <random>

namespace stoker {
namespace {

BudgetShare TakeDescriptor(Allowance &descriptors) {
    if (auto share = descriptors.TryTake()) {
        return std::move(*share);
    }
    throw OverBudget(fmt::format("the process has opened its limit of {} files", descriptors.Limit()));
}

std::string DraftName(CopyId id) {
    std::random_device random;
    return fmt::format("{}.{:x}{:x}.draft", id.Name(), random(), random());
}

} // namespace

void FileDraft::Remover::operator()(const std::filesystem::path *path) const {
    unlink(path->c_str());
    delete path;
}

FileDraft::FileDraft(const std::filesystem::path &directory, CopyId id, uint64_t size_bytes, ProcessBudget &budget)
    : budget(budget), id(id), path(new std::filesystem::path(directory / DraftName(id))),
      descriptor(TakeDescriptor(budget.descriptors)), file(DiskFile::Create(*path)), size_bytes(size_bytes),
      mapping(file, Allocate(size_bytes), true, budget.mappings) {}

void FileDraft::Resize(uint64_t new_size_bytes) {
    mapping.Resize(Allocate(new_size_bytes));
    // What is cut off must be zeros if the draft grows again.
    const auto cut = mapping.Bytes().subspan(new_size_bytes);
    if (new_size_bytes < size_bytes) {
        std::ranges::fill(cut, std::byte{0});
    }
    size_bytes = new_size_bytes;
}

std::shared_ptr<const SealedFile> FileDraft::Seal() && {
    // A Resize that failed may have left the file longer.
    Allocate(size_bytes);
    SealedFile::Finish(mapping.Bytes(), size_bytes, id);
    // The kernel's clock is coarse. With a time in the past, any later write changes it.
    const std::array times{timespec{.tv_nsec = UTIME_NOW}, timespec{.tv_sec = std::time(nullptr) - 2}};
    futimens(file.Descriptor(), times.data());
    const auto status = file.Status();
    auto final_path = path->parent_path() / id.Name();
    std::error_code failure;
    if (is_directory(symlink_status(final_path, failure))) {
        remove_all(final_path, failure);
    }
    // If the directory has been wiped, the file still serves this process.
    rename(*path, final_path, failure);
    const std::shared_ptr<const SealedFile> sealed(
        new SealedFile(std::move(mapping), size_bytes, id, failure ? "" : std::move(final_path), status));
    std::ranges::fill(sealed->is_verified, true);
    return sealed;
}

uint64_t FileDraft::Allocate(uint64_t content_bytes) {
    // The lock keeps other processes from taking the draft for a dead one's. Should one have done so in this instant,
    // the draft only loses its name.
    std::ignore = file.TryLockShared();
    const auto length = SealedFile::FileBytes(content_bytes);
    const auto old_length = static_cast<uint64_t>(file.Status().st_size);
    std::optional<BudgetShare> booking;
    if (length > old_length) {
        const auto directory = path->parent_path();
        const auto more_bytes = length - old_length + SealedFile::PAGE_BYTES;
        budget.disk.MakeRoom(directory, more_bytes);
        booking = budget.disk.TryReserve(directory, more_bytes);
        if (!booking) {
            throw OverBudget(
                fmt::format("less than a tenth of the disk under \"{}\" would be free", directory.native()));
        }
    }
    // Without the space, a write to the mapping of a full disk would be a SIGBUS.
    if (length != old_length) {
        file.Allocate(length);
    }
    return length;
}

} // namespace stoker
