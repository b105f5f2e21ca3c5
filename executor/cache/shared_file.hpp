#pragma once

#include "executor/cache/block_file.hpp"
#include "executor/cache/cached_file.hpp"
#include "executor/storage/budget.hpp"

#include <future>
#include <list>
#include <map>
#include <mutex>

namespace stoker {

class CacheSpace;

//! What all of a process's readers and warmers of one file share: its local copy, and the downloads under way.
//! Thread-safe. The file is pinned while this lives.
class SharedFile {
public:
    //! Takes a run of blocks as it becomes known.
    using Sink = std::function<void(BlockRange blocks, std::span<const std::byte> bytes)>;

    SharedFile(std::shared_ptr<CacheSpace> space, FileKey key);
    SharedFile(const SharedFile &) = delete;
    SharedFile &operator=(const SharedFile &) = delete;
    ~SharedFile();

    //! Lets go of a copy that has been dropped, and looks for one that another process has made.
    void Reopen();
    //! Null while none of the file is cached.
    [[nodiscard]] std::shared_ptr<BlockFile> Copy();
    //! Bit 0 is `blocks.begin`.
    [[nodiscard]] BlockSet Present(BlockRange blocks);
    //! Reads and verifies what the copy has. Returns the runs that it could not read.
    [[nodiscard]] std::vector<BlockRange> ReadCopy(BlockRange blocks, std::span<std::byte> out);

    //! Downloads and stores those of `blocks` that are neither cached nor on their way, and waits for the others.
    //! With a `sink`, hands it every block. Without, downloads nothing that cannot be stored. Throws what `fetch` does.
    Download Load(BlockRange blocks, Admission admission, const Fetch &fetch, const Sink &sink);

    const std::shared_ptr<CacheSpace> space;
    const FileKey key;
    const CopyId id;
    const FileShape shape;

private:
    //! No bytes if the download failed or was not made.
    struct Arrival {
        std::shared_ptr<const std::byte[]> bytes;
        bool stored = false;
    };

    struct Flight {
        BlockRange blocks;
        std::shared_future<Arrival> arrival;
    };

    Arrival Transfer(BlockRange blocks, Admission admission, const Fetch &fetch, const Sink &sink, Download &download);

    //! Lets it keep the copy open. Without one, each use opens the copy anew.
    const std::optional<BudgetShare> descriptor = ProcessBudget::Get().descriptors.TryTake();
    //! Take it before `copy_mutex`.
    std::mutex flights_mutex;
    std::list<Flight> flights;
    std::mutex copy_mutex;
    std::shared_ptr<BlockFile> copy;
};

//! Finds the SharedFile of a key that is open already. Thread-safe.
class SharedFiles : public std::enable_shared_from_this<SharedFiles> {
public:
    explicit SharedFiles(std::shared_ptr<CacheSpace> space) : space(std::move(space)) {}

    std::shared_ptr<SharedFile> Open(const FileKey &key);

private:
    const std::shared_ptr<CacheSpace> space;
    std::mutex mutex;
    std::map<FileKey, std::weak_ptr<SharedFile>> files;
};

} // namespace stoker
