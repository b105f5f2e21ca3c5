#include "executor/cache/directory_scan.hpp"

namespace stoker {
namespace {

constexpr uint64_t FILES_IN_A_STEP = 500;
//! Reading this many checksums costs about as much as opening a file.
constexpr uint64_t BLOCKS_LIKE_A_FILE = 2048;

} // namespace

bool DirectoryScan::Step() {
    for (uint64_t work = 0; work < FILES_IN_A_STEP && next != end(next); ++work, ++next) {
        const auto id = CopyId::Parse(next->path().filename().native());
        if (!id) {
            continue;
        }
        const bool is_plain = next->is_regular_file() && !next->is_symlink();
        const auto file = is_plain ? BlockFile::Open(next->path()) : nullptr;
        if (!file) {
            const bool is_damaged = !is_plain || !BlockFile::IsOfOtherFormat(next->path());
            damaged_files += std::filesystem::remove_all(next->path()) > 0 && is_damaged ? 1 : 0;
            continue;
        }
        const auto &shape = file->Shape();
        const auto status = file->Disk().Status();
        auto present = file->Present(shape.Blocks());
        const auto allocated_bytes = static_cast<uint64_t>(status.st_blocks) * S_BLKSIZE;
        if (is_quiet && allocated_bytes > shape.OverheadBytes() + shape.DiskBytes(present)) {
            for (const auto absent : RunsOf(~present)) {
                TryOnDisk([&] { file->Erase(absent); });
            }
        }
        const auto last_use =
            std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
        files.push_back({*id, shape, std::move(present), last_use});
        work += shape.Blocks().Size() / BLOCKS_LIKE_A_FILE;
    }
    return next == end(next);
}

std::vector<DirectoryScan::Found> DirectoryScan::TakeFiles() {
    std::ranges::sort(files, {}, &Found::last_use);
    return std::move(files);
}

} // namespace stoker
