#include "executor/cache/read_ahead.hpp"

#include <array>

namespace stoker {
namespace {

constexpr size_t THREADS_FOR_A_SCAN = 16;

} // namespace

ReadAhead::ReadAhead() : downloads(THREADS_FOR_A_SCAN) {}

void ReadAhead::Add(size_t number, std::shared_ptr<CachedFile> file) {
    const std::scoped_lock lock(mutex);
    files.try_emplace(number, File{std::move(file)});
}

void ReadAhead::Expect(size_t number, std::shared_ptr<CachedFile> file, uint64_t footer_bytes) {
    const auto size_bytes = file->Key().size_bytes;
    const auto tail_bytes = size_bytes <= SMALL_FILE_BYTES ? size_bytes : footer_bytes + PARQUET_TRAILER_BYTES;
    const auto tail = BlocksOf({size_bytes - std::min(tail_bytes, size_bytes), size_bytes});
    Add(number, std::move(file));
    downloads.Post([this, number, tail] {
        for (const auto request : SplitIntoRequests({tail})) {
            Fill(number, request);
        }
        LearnLayout(number);
    });
}

void ReadAhead::OnRead(size_t number, ByteRange bytes) {
    LearnLayout(number);
    std::unique_lock lock(mutex);
    // A search for the footer overlaps the last chunks, and does not mean that the scan wants them.
    if (const auto found = files.find(number);
        found == files.end() || bytes.end == found->second.cached->Key().size_bytes) {
        return;
    }
    const auto guesses = plan.OnRead(number, bytes);
    lock.unlock();
    Start(guesses);
}

void ReadAhead::Remove(size_t number) {
    std::unique_lock lock(mutex);
    plan.RemoveFile(number);
    const auto removed = files.extract(number);
    lock.unlock();
}

std::shared_ptr<CachedFile> ReadAhead::Find(size_t number) {
    const std::scoped_lock lock(mutex);
    const auto found = files.find(number);
    return found == files.end() ? nullptr : found->second.cached;
}

//! Does nothing until the footer is cached, so it makes no request.
void ReadAhead::LearnLayout(size_t number) {
    std::unique_lock lock(mutex);
    auto found = files.find(number);
    if (found == files.end() || found->second.footer_seen) {
        return;
    }
    const auto file = found->second.cached;
    lock.unlock();

    const auto size_bytes = file->Key().size_bytes;
    std::array<std::byte, PARQUET_TRAILER_BYTES> trailer{};
    if (size_bytes < trailer.size() || !file->Peek(size_bytes - trailer.size(), trailer)) {
        return;
    }
    std::optional<ParquetLayout> layout;
    if (const auto length = ParquetFooterLength(trailer); length && *length <= size_bytes - trailer.size()) {
        const auto offset = size_bytes - trailer.size() - *length;
        if (!file->Missing(BlocksOf({offset, size_bytes})).empty()) {
            return;
        }
        std::vector<std::byte> footer(*length);
        layout = file->Peek(offset, footer) ? ParseParquetLayout(footer) : std::nullopt;
    }

    lock.lock();
    found = files.find(number);
    if (found == files.end() || std::exchange(found->second.footer_seen, true) || !layout ||
        layout->chunks.back().end > size_bytes) {
        return;
    }
    const auto guesses = plan.AddFile(number, std::move(*layout));
    lock.unlock();
    Start(guesses);
}

void ReadAhead::Start(const std::vector<ReadAheadPlan::Guess> &guesses) {
    for (const auto &guess : guesses) {
        const auto file = Find(guess.file);
        if (!file || has_failed) {
            continue;
        }
        for (const auto request : SplitIntoRequests(file->Missing(BlocksOf(guess.bytes)))) {
            downloads.Post([this, number = guess.file, request] { Fill(number, request); });
        }
    }
}

void ReadAhead::Fill(size_t number, BlockRange blocks) {
    try {
        if (const auto file = has_failed ? nullptr : Find(number); file && file->CanStore()) {
            file->Fill(blocks);
        }
    } catch (const std::exception &) {
        has_failed = true;
    }
}

} // namespace stoker
