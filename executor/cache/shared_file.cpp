#include "executor/cache/shared_file.hpp"

#include "executor/cache/cache_space.hpp"

#include <boost/scope/scope_exit.hpp>

namespace stoker {

SharedFile::SharedFile(std::shared_ptr<CacheSpace> space, FileKey file)
    : space(std::move(space)), key(std::move(file)), id(IdOf(key)), shape(BlockFile::ShapeOf(key)) {
    this->space->Pin(id);
}

SharedFile::~SharedFile() {
    space->Unpin(id);
}

void SharedFile::Reopen() {
    const std::scoped_lock lock(copy_mutex);
    bool is_current = false;
    TryOnDisk([&] { is_current = copy && !copy->Disk().IsUnlinked(); });
    if (!is_current && descriptor) {
        copy = space->OpenCopy(key);
    }
}

std::shared_ptr<BlockFile> SharedFile::Copy() {
    if (!descriptor) {
        return space->OpenCopy(key);
    }
    const std::scoped_lock lock(copy_mutex);
    return copy;
}

BlockSet SharedFile::Present(BlockRange blocks) {
    BlockSet present(blocks.Size());
    if (const auto file = Copy()) {
        TryOnDisk([&] { present = file->Present(blocks); });
    }
    return present;
}

std::vector<BlockRange> SharedFile::ReadCopy(BlockRange blocks, std::span<std::byte> out) {
    const auto file = Copy();
    if (!file) {
        return {blocks};
    }
    const auto verdict = file->Read(blocks, out);
    if (verdict.damaged.any()) {
        space->counters.corrupt_blocks += verdict.damaged.count();
        for (const auto run : RunsOf(verdict.damaged, blocks.begin)) {
            TryOnDisk([&] { file->Forget(run); });
        }
        space->directory.AdvanceEpoch();
    }
    return RunsOf(verdict.unread, blocks.begin);
}

Download SharedFile::Load(BlockRange blocks, Admission admission, const Fetch &fetch, const Sink &sink) {
    Reopen();
    Download download;
    std::vector<Flight> joined;
    std::vector<BlockRange> cached;
    // Our own requests go first: waiting for a neighbour's before them would cost a round trip.
    for (auto rest = blocks; !rest.Empty();) {
        std::unique_lock lock(flights_mutex);
        auto run = rest;
        const Flight *covering = nullptr;
        for (const auto &flight : flights) {
            if (const auto overlap = flight.blocks.Within(run); !overlap.Empty()) {
                covering = overlap.begin == run.begin ? &flight : nullptr;
                run.end = covering ? overlap.end : overlap.begin;
            }
        }
        if (covering) {
            joined.push_back(*covering);
            rest.begin = run.end;
            continue;
        }
        // A flight ends only after its blocks are stored, so none can fall between these two looks.
        const auto present = Present(run);
        run.end = run.begin + std::min<uint64_t>(run.Size(), (present.test(0) ? ~present : present).find_first());
        rest.begin = run.end;
        if (present.test(0)) {
            cached.push_back(run);
            continue;
        }
        std::promise<Arrival> promise;
        Arrival arrival;
        const auto flight = flights.insert(flights.end(), {run, promise.get_future()});
        lock.unlock();
        const boost::scope::scope_exit land([&] {
            lock.lock();
            flights.erase(flight);
            promise.set_value(arrival);
        });
        arrival = Transfer(run, admission, fetch, sink, download);
    }
    for (const auto &flight : joined) {
        const auto &arrival = flight.arrival.get();
        if (sink && arrival.bytes) {
            sink(flight.blocks, {arrival.bytes.get(), shape.BytesOf(flight.blocks).Size()});
        } else if (!arrival.stored) {
            // The other's failure may be its own: other credentials, or less right to evict.
            Transfer(flight.blocks.Within(blocks), admission, fetch, sink, download);
        }
    }
    for (const auto run : sink ? cached : std::vector<BlockRange>()) {
        std::vector<std::byte> bytes(shape.BytesOf(run).Size());
        if (ReadCopy(run, bytes).empty()) {
            sink(run, bytes);
        } else {
            Transfer(run, admission, fetch, sink, download);
        }
    }
    return download;
}

SharedFile::Arrival SharedFile::Transfer(BlockRange blocks, Admission admission, const Fetch &fetch, const Sink &sink,
                                         Download &download) {
    CacheSpace::Reservation reservation(*space, key, Copy(), blocks, admission);
    if (reservation.file && descriptor) {
        const std::scoped_lock lock(copy_mutex);
        copy = reservation.file;
    }
    if (reservation.refusal != Refusal::NONE && !sink) {
        download.refusal = reservation.refusal;
        return {};
    }
    const auto range = shape.BytesOf(blocks);
    const std::shared_ptr<std::byte[]> buffer(new std::byte[range.Size()]);
    const std::span bytes(buffer.get(), range.Size());
    fetch(range.begin, bytes);
    reservation.Store(bytes);
    const bool stored = reservation.refusal == Refusal::NONE;
    download += {range.Size(), stored ? range.Size() : 0, reservation.refusal};
    if (stored && admission != Admission::PROBATION) {
        space->counters.warmed_bytes += range.Size();
    }
    if (sink) {
        sink(blocks, bytes);
    }
    return {buffer, stored};
}

std::shared_ptr<SharedFile> SharedFiles::Open(const FileKey &key) {
    const auto close = [self = shared_from_this()](SharedFile *closed) {
        const std::unique_ptr<SharedFile> owned(closed);
        const std::scoped_lock lock(self->mutex);
        if (const auto found = self->files.find(closed->key); found != self->files.end() && found->second.expired()) {
            self->files.erase(found);
        }
    };
    // Made outside the lock, which its deleter takes.
    const std::shared_ptr<SharedFile> fresh(new SharedFile(space, key), close);
    std::shared_ptr<SharedFile> file;
    {
        const std::scoped_lock lock(mutex);
        auto &known = files[key];
        file = known.lock();
        if (!file) {
            known = file = fresh;
        }
    }
    file->Reopen();
    return file;
}

} // namespace stoker
