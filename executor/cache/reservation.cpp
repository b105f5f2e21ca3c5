#include "executor/cache/cache_space.hpp"

#include <boost/scope/scope_exit.hpp>

namespace stoker {

CacheSpace::Reservation::Reservation(CacheSpace &space, const FileKey &key, std::shared_ptr<BlockFile> open_file,
                                     BlockRange blocks, Admission asked)
    : space(space), id(IdOf(key)), blocks(blocks), admission(asked) {
    space.is_released = false;
    if (asked != Admission::FREE_SPACE) {
        // On a disk that is short, those who hold more than this cache give way before it does.
        const auto shape = BlockFile::ShapeOf(key);
        space.disk.MakeRoom(space.directory.path, shape.DiskBytes(blocks) + shape.OverheadBytes(),
                            space.directory.PublishedUsage().disk_bytes + space.reserved_bytes + BLOCK_BYTES);
    }
    // A query reads uncached rather than wait for the scan of a large directory.
    Ledger state{};
    const auto lock = space.Acquire(state, true, asked != Admission::PROBATION);
    if (state != Ledger::READY) {
        refusal = state == Ledger::NOT_OWNER ? Refusal::NOT_OWNER
                  : state == Ledger::FAILED  ? Refusal::DISK_FAILED
                                             : Refusal::NO_ROOM;
        return;
    }
    try {
        const auto shape = BlockFile::ShapeOf(key);
        file = space.ListedCopy(key, std::move(open_file));
        admission = space.WithLedger([&](auto &files) { return files.Admit(id, asked, shape.DiskBytes(blocks)); });
        auto room = space.MakeRoom(shape.DiskBytes(blocks) + (file ? 0 : shape.OverheadBytes()), admission);
        if (!room) {
            refusal = Refusal::NO_ROOM;
            return;
        }
        booking = std::move(*room);
        if (!file) {
            const boost::scope::scope_exit even_if_it_fails([&] { space.OwnTheChange(); });
            file = BlockFile::Create(space.directory.PathOf(id), key);
            space.WithLedger([&](auto &files) { files.Add(id, shape, BlockSet(shape.Blocks().Size())); });
        }
        disk_bytes = shape.DiskBytes(blocks);
        space.reserved_bytes += disk_bytes;
    } catch (const std::system_error &failure) {
        space.SetError(&failure);
        refusal = Refusal::DISK_FAILED;
    }
}

CacheSpace::Reservation::~Reservation() {
    space.reserved_bytes -= disk_bytes;
}

void CacheSpace::Reservation::Store(std::span<const std::byte> bytes) {
    if (refusal == Refusal::NONE && space.is_released) {
        refusal = Refusal::NOT_OWNER;
    }
    if (refusal != Refusal::NONE) {
        return;
    }
    try {
        file->Write(blocks, bytes);
        booking.reset();
        const std::scoped_lock lock(space.space_mutex);
        space.reserved_bytes -= std::exchange(disk_bytes, 0);
        // If the copy was dropped meanwhile, these blocks went with it.
        if (!file->Disk().IsUnlinked()) {
            space.WithLedger([&](auto &files) { files.Store(id, blocks, admission); });
            space.Publish();
        }
        space.SetError(nullptr);
    } catch (const std::system_error &failure) {
        TryOnDisk([&] { file->Erase(blocks); });
        space.SetError(&failure);
        refusal = Refusal::DISK_FAILED;
    }
}

} // namespace stoker
