#include "executor/cache/read_ahead_plan.hpp"

namespace stoker {

std::vector<ReadAheadPlan::Guess> ReadAheadPlan::AddFile(size_t file, ParquetLayout layout) {
    BlockSet read_chunks(layout.chunks.size());
    std::vector<size_t> next_row_group(layout.columns);
    files.try_emplace(file, File{std::move(layout), std::move(read_chunks), std::move(next_row_group)});
    return Advance();
}

std::vector<ReadAheadPlan::Guess> ReadAheadPlan::OnRead(size_t file, ByteRange bytes) {
    const auto found = files.find(file);
    if (found == files.end()) {
        return {};
    }
    auto &[layout, read_chunks, next_row_group] = found->second;
    bool is_news = false;
    auto chunk = std::ranges::upper_bound(layout.chunks, bytes.begin, {}, &ByteRange::end);
    for (; chunk != layout.chunks.end() && chunk->begin < bytes.end; ++chunk) {
        const auto index = static_cast<size_t>(chunk - layout.chunks.begin());
        if (read_chunks.test_set(index)) {
            continue;
        }
        is_news = true;
        const Position position{file, index / layout.columns};
        auto &column = columns[index % layout.columns];
        ++column.chunks_read;
        column.unread_guesses.erase(position);
        auto &next = next_row_group[index % layout.columns];
        next = std::max(next, position.second + 1);
        latest = std::max(latest, position);
    }
    return is_news ? Advance() : std::vector<Guess>();
}

void ReadAheadPlan::RemoveFile(size_t file) {
    files.erase(file);
    for (auto &[index, column] : columns) {
        column.wrong_guesses += std::erase_if(column.unread_guesses, [&](auto guess) { return guess.first == file; });
    }
}

std::vector<ReadAheadPlan::Guess> ReadAheadPlan::Advance() {
    std::map<std::pair<size_t, uint64_t>, ByteRange> chunks;
    for (auto &[index, column] : columns) {
        auto &unread = column.unread_guesses;
        auto lead = static_cast<size_t>(std::distance(unread.upper_bound(latest), unread.end()));
        const auto may_guess = [&] {
            return lead < MAX_LEAD && unread.size() + column.wrong_guesses < GuessesAfter(column.chunks_read);
        };
        for (auto place = files.lower_bound(latest.first); place != files.end() && may_guess(); ++place) {
            auto &[number, file] = *place;
            if (index >= file.layout.columns) {
                continue;
            }
            auto &next = file.next_row_group[index];
            next = std::max(next, number == latest.first ? latest.second : 0);
            for (; next < file.layout.RowGroups() && may_guess(); ++next, ++lead) {
                const auto bytes = file.layout.chunks[next * file.layout.columns + index];
                chunks[{number, bytes.begin}] = bytes;
                unread.emplace(number, next);
            }
        }
    }
    std::vector<Guess> guesses;
    for (const auto &[place, bytes] : chunks) {
        // Within a block of each other, they would share or adjoin blocks anyway.
        if (!guesses.empty() && guesses.back().file == place.first &&
            bytes.begin <= guesses.back().bytes.end + BLOCK_BYTES) {
            guesses.back().bytes.end = bytes.end;
        } else {
            guesses.push_back({place.first, bytes});
        }
    }
    return guesses;
}

} // namespace stoker
