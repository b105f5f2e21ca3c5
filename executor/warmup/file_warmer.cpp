#include "executor/warmup/file_warmer.hpp"

#include "executor/cache/bandwidth_limit.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/cache/cached_file.hpp"
#include "executor/cache/files/file_identity.hpp"
#include "executor/host/compat/kept_connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/waiting.hpp"
#include "executor/storage/helper_threads.hpp"
#include "executor/warmup/warming_opener.hpp"

#include <duckdb.hpp>

namespace stoker {

namespace {

constexpr size_t MAX_WARMING_THREADS = 64;
//! Measured: smaller requests lose speed, and at 2 MiB the process takes more memory for the same.
constexpr uint64_t REQUEST_BLOCKS = (1792 << 10) / BLOCK_BYTES;
//! What one batch may have on its way. With httpfs's copies it takes five times that in memory.
constexpr uint64_t BLOCKS_IN_FLIGHT = (25 << 20) / BLOCK_BYTES;

size_t ThreadsFor(duckdb::DatabaseInstance &database, std::span<const FileKey> files) {
    uint64_t requests = 0;
    uint64_t longest_blocks = 1;
    for (const auto &file : files) {
        const auto blocks = NeedsCaching(database, file.path) ? BlocksOf({0, file.size_bytes}).Size() : 0;
        requests += (blocks + REQUEST_BLOCKS - 1) / REQUEST_BLOCKS;
        longest_blocks = std::max(longest_blocks, std::min(blocks, REQUEST_BLOCKS));
    }
    return std::clamp<uint64_t>(std::min(requests, BLOCKS_IN_FLIGHT / longest_blocks), 1, MAX_WARMING_THREADS);
}

//! One call of WarmFiles. Its threads take requests from one file after another.
class Batch {
public:
    Batch(duckdb::ClientContext &context, BlockCache &cache, std::span<const FileKey> files, const WarmOptions &options,
          const std::stop_token &stop)
        : outcomes(files.size()), database(*context.db), opener(context), cache(cache), files(files), options(options),
          stop(stop), identities(files.size()), lake_marks(files.size()),
          room_bytes(options.free_space_only ? cache.FreeBytes() : cache.UsableBytes()) {}

    //! Call it for each file before Work. It may ask the store.
    void Prepare(size_t index) {
        if (stop.stop_requested()) {
            return;
        }
        auto outcome = NeedsCaching(database, files[index].path) ? FindIdentity(index) : WarmOutcome{WarmResult::WARM};
        if (outcome) {
            const std::scoped_lock lock(mutex);
            End(index, std::move(*outcome));
        }
    }

    void Work() {
        while (const auto request = Next()) {
            Run(*request->file, request->blocks);
        }
    }

    std::vector<WarmOutcome> outcomes;

private:
    struct File {
        File(Batch &batch, size_t index, const Identity &identity)
            : index(index), cached(batch.cache, *identity.key,
                                   batch.options.free_space_only ? Admission::FREE_SPACE : Admission::PROTECTED,
                                   std::bind_front(&RemoteFile::Read, identity.remote)),
              requests(SplitIntoRequests(cached.Missing(BlocksOf({0, identity.key->size_bytes})), REQUEST_BLOCKS)) {}

        const size_t index;
        CachedFile cached;
        const std::vector<BlockRange> requests;
        //! These need the batch's mutex. The result is WARM until something goes wrong.
        size_t started = 0;
        size_t ended = 0;
        WarmOutcome outcome{WarmResult::WARM};
    };

    struct Request {
        std::shared_ptr<File> file;
        BlockRange blocks;
    };

    //! Returns an outcome if the file ends here.
    std::optional<WarmOutcome> FindIdentity(size_t index) {
        const auto file = WithVersion(files[index].path, {{files[index].size_bytes}});
        const auto trust = !IsBehindTheCache(database, file.path) ? Trust::NONE
                           : files[index].version.empty()         ? Trust::BY_NAME
                                                                  : Trust::ASK_ONCE;
        const auto moment = options.moment_of ? options.moment_of(index) : std::nullopt;
        try {
            auto identity = Identify(opener, file, trust, cache, moment);
            if (identity.is_too_new) {
                if (!SleepUnlessStopped(SETTLING_TIME, stop)) {
                    return WarmOutcome{WarmResult::STOPPED};
                }
                identity = Identify(opener, file, trust, cache, moment);
            }
            if (!identity.key) {
                return WarmOutcome{identity.may_pass ? WarmResult::FAILED : WarmResult::UNCACHEABLE, 0,
                                   fmt::format("\"{}\" cannot be cached: {}", BaseName(file.path), identity.obstacle)};
            }
            identity.remote->Close();
            // A larger file's requests share its own connections, and those keep their buffers.
            if (files[index].size_bytes <= REQUEST_BLOCKS * BLOCK_BYTES) {
                identity.remote->Use(connections);
            }
            identities[index] = std::move(identity);
            lake_marks[index] = moment ? moment->lake_mark : 0;
            return std::nullopt;
        } catch (const std::exception &error) {
            return WarmOutcome{WarmResult::FAILED, 0, ErrorText(error)};
        }
    }

    std::optional<Request> Next() {
        const std::scoped_lock lock(mutex);
        while (!current && next_index < files.size() && !stop.stop_requested()) {
            current = Begin(next_index++);
        }
        if (!current) {
            return std::nullopt;
        }
        Request request{current, current->requests[current->started++]};
        if (current->started == current->requests.size()) {
            current.reset();
        }
        return request;
    }

    //! Null for a file that ends without a request.
    std::shared_ptr<File> Begin(size_t index) {
        const auto identity = std::exchange(identities[index], {});
        if (!identity.key) {
            return nullptr;
        }
        const auto end_as = [&](WarmResult result, std::string error = "") {
            End(index, {result, 0, std::move(error)});
            return nullptr;
        };
        auto file = std::make_shared<File>(*this, index, identity);
        file->cached.MarkForLake(lake_marks[index]);
        if (!file->requests.empty() && !cache.IsOwner()) {
            return end_as(WarmResult::OWNED_ELSEWHERE);
        }
        if (!TakeRoom(*file)) {
            return end_as(WarmResult::NO_ROOM);
        }
        return file->requests.empty() ? end_as(WarmResult::WARM) : file;
    }

    bool TakeRoom(const File &file) {
        const auto &key = file.cached.Key();
        auto cost_bytes = BlockCache::DiskBytes(key);
        if (options.free_space_only) {
            cost_bytes = file.requests.empty() ? 0 : cost_bytes - cache.CachedBytes(key);
        }
        if (cost_bytes > room_bytes) {
            return false;
        }
        room_bytes -= cost_bytes;
        return true;
    }

    void Run(File &file, BlockRange blocks) {
        std::unique_lock lock(mutex);
        if (file.outcome.result == WarmResult::WARM) {
            lock.unlock();
            auto part = Fill(file, blocks);
            lock.lock();
            part.fetched_bytes += file.outcome.fetched_bytes;
            file.outcome.fetched_bytes = part.fetched_bytes;
            if (file.outcome.result == WarmResult::WARM) {
                file.outcome = std::move(part);
            }
        }
        if (++file.ended < file.requests.size()) {
            return;
        }
        const auto &key = file.cached.Key();
        if (file.outcome.result == WarmResult::WARM && cache.CachedBytes(key) != key.size_bytes) {
            file.outcome.result = WarmResult::REMOVED;
            file.outcome.error =
                fmt::format("\"{}\" was removed from the cache while it was being warmed", WithoutSignature(key.path));
        }
        End(file.index, file.outcome);
    }

    WarmOutcome Fill(File &file, BlockRange blocks) {
        if (!WaitForBandwidth(FileShape{files[file.index].size_bytes}.BytesOf(blocks).Size())) {
            return {WarmResult::STOPPED};
        }
        try {
            const auto download = file.cached.Fill(blocks);
            switch (download.refusal) {
            case Refusal::NONE:
                return {WarmResult::WARM, download.fetched_bytes};
            case Refusal::NO_ROOM:
                return {WarmResult::NO_ROOM, download.fetched_bytes};
            case Refusal::NOT_OWNER:
                return {WarmResult::OWNED_ELSEWHERE, download.fetched_bytes};
            case Refusal::DISK_FAILED:
                break;
            }
            // Another thread's write may have cleared the reason by now.
            const auto reason = cache.Stats().error;
            return {WarmResult::FAILED, download.fetched_bytes, reason.empty() ? "cannot write to the cache" : reason};
        } catch (const std::exception &error) {
            return {WarmResult::FAILED, 0, ErrorText(error)};
        }
    }

    //! Returns false on a stop.
    [[nodiscard]] bool WaitForBandwidth(uint64_t size_bytes) const {
        if (options.bandwidth && !stop.stop_requested()) {
            const auto now = std::chrono::steady_clock::now();
            SleepUnlessStopped(options.bandwidth->Book(size_bytes, now) - now, stop);
        }
        return !stop.stop_requested();
    }

    void End(size_t index, WarmOutcome outcome) {
        outcomes[index] = std::move(outcome);
        if (options.on_file) {
            options.on_file(index, outcomes[index]);
        }
    }

    duckdb::DatabaseInstance &database;
    WarmingOpener opener;
    KeptConnections connections{opener};
    BlockCache &cache;
    const std::span<const FileKey> files;
    const WarmOptions &options;
    const std::stop_token &stop;
    //! Of the files that have been prepared, and have neither ended nor begun.
    std::vector<Identity> identities;
    std::vector<uint64_t> lake_marks;

    std::mutex mutex;
    //! What the files that have not begun may take.
    uint64_t room_bytes;
    size_t next_index = 0;
    //! The file that has requests left to start.
    std::shared_ptr<File> current;
};

} // namespace

std::vector<WarmOutcome> WarmFiles(duckdb::Connection &connection, BlockCache &cache, std::span<const FileKey> files,
                                   const WarmOptions &options, const std::stop_token &stop) {
    auto &context = *connection.context;
    cache.Protect(files);
    Batch batch(context, cache, files, options, stop);
    const auto threads = ThreadsFor(*context.db, files);
    const auto questions = static_cast<size_t>(std::ranges::count_if(
        files, [&](const FileKey &file) { return !file.version.empty() && NeedsCaching(*context.db, file.path); }));
    context.RunFunctionInTransaction([&] {
        if (options.prepare) {
            options.prepare(context);
        }
        ForEachInParallel(
            files.size(), std::min(questions, MAX_WARMING_THREADS), [&](size_t index) { batch.Prepare(index); },
            WorkFor::BACKGROUND);
        ForEachInParallel(threads, threads, [&](size_t) { batch.Work(); }, WorkFor::BACKGROUND);
    });
    return std::move(batch.outcomes);
}

} // namespace stoker
