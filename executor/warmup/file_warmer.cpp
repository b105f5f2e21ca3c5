#include "executor/warmup/file_warmer.hpp"

#include "executor/cache/bandwidth_limit.hpp"
#include "executor/cache/block_cache.hpp"
#include "executor/cache/cached_file.hpp"
#include "executor/cache/files/remote_file.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/waiting.hpp"
#include "executor/storage/helper_threads.hpp"

#include <duckdb.hpp>
#include <duckdb/main/client_context_file_opener.hpp>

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

//! httpfs would retry unseen, and sleep through a stop. A job retries by itself, and shows each failure.
class SingleAttemptOpener final : public duckdb::ClientContextFileOpener {
public:
    using ClientContextFileOpener::ClientContextFileOpener;

    duckdb::SettingLookupResult TryGetCurrentSetting(const std::string &key, duckdb::Value &result) override {
        if (key != "http_retries") {
            return ClientContextFileOpener::TryGetCurrentSetting(key, result);
        }
        result = duckdb::Value::UBIGINT(0);
        return duckdb::SettingLookupResult(duckdb::SettingScope::LOCAL);
    }

    duckdb::SettingLookupResult TryGetCurrentSetting(const std::string &key, duckdb::Value &result,
                                                     duckdb::FileOpenerInfo &) override {
        return TryGetCurrentSetting(key, result);
    }
};

//! One call of WarmFiles. Its threads take requests from one file after another.
class Batch {
public:
    Batch(duckdb::ClientContext &context, BlockCache &cache, std::span<const FileKey> files, const WarmOptions &options,
          const std::stop_token &stop)
        : outcomes(files.size()), database(*context.db), opener(context), cache(cache), files(files), options(options),
          stop(stop), room_bytes(options.free_space_only ? cache.FreeBytes() : cache.UsableBytes()) {}

    void Work() {
        while (const auto request = Next()) {
            Run(*request->file, request->blocks);
        }
    }

    std::vector<WarmOutcome> outcomes;

private:
    struct File {
        File(Batch &batch, size_t index)
            : index(index), remote(batch.opener, LakeFileInfo(batch.files[index])),
              cached(batch.cache, batch.files[index],
                     batch.options.free_space_only ? Admission::FREE_SPACE : Admission::PROTECTED,
                     std::bind_front(&RemoteFile::Read, &remote)),
              requests(
                  SplitIntoRequests(cached.Missing(BlocksOf({0, batch.files[index].size_bytes})), REQUEST_BLOCKS)) {}

        const size_t index;
        RemoteFile remote;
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
        const auto &key = files[index];
        const auto end_as = [&](WarmResult result, std::string error = "") {
            End(index, {result, 0, std::move(error)});
            return nullptr;
        };
        if (!NeedsCaching(database, key.path)) {
            return end_as(WarmResult::WARM);
        }
        auto file = std::make_shared<File>(*this, index);
        if (!file->requests.empty() && !cache.IsOwner()) {
            return end_as(WarmResult::OWNED_ELSEWHERE);
        }
        if (!TakeRoom(*file)) {
            return end_as(WarmResult::NO_ROOM);
        }
        return file->requests.empty() ? end_as(WarmResult::WARM) : file;
    }

    bool TakeRoom(const File &file) {
        const auto &key = files[file.index];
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
        const auto &key = files[file.index];
        if (file.outcome.result == WarmResult::WARM && cache.CachedBytes(key) != key.size_bytes) {
            file.outcome.result = WarmResult::FAILED;
            file.outcome.error = fmt::format("\"{}\" was removed from the cache while it was being warmed", key.path);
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
    SingleAttemptOpener opener;
    BlockCache &cache;
    const std::span<const FileKey> files;
    const WarmOptions &options;
    const std::stop_token &stop;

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
    context.RunFunctionInTransaction(
        [&] { ForEachInParallel(threads, threads, [&](size_t) { batch.Work(); }, WorkFor::BACKGROUND); });
    return std::move(batch.outcomes);
}

} // namespace stoker
