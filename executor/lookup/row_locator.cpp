#include "executor/lookup/row_locator.hpp"

#include <algorithm>
#include <bit>

namespace stoker {
namespace {

constexpr size_t CACHE_LINE_BYTES = 64;

uint64_t Packed(RowAddress address) {
    return std::bit_cast<uint64_t>(address);
}

} // namespace

bool ProbeSource::RowsMayFit() const {
    return !version || version->keys.SizeBytes() + version->expected_rows_bytes <=
                           (terms.is_on_disk ? terms.max_disk_bytes : terms.max_memory_bytes);
}

RowLocator::RowLocator(duckdb::ClientContext &context, const ProbeSource &source)
    : context(context), source(source), version(*source.version), layout(version.shape->layout),
      pinned_files(version.files.size()), is_bypassed(version.files.size()), was_damaged(version.files.size()) {}

bool RowLocator::TryLocate(std::span<const RowAddress> addresses, std::vector<RowPointer> &rows) {
    now = RowCache::Now();
    do {
        if (!PointAt(addresses, rows)) {
            return false;
        }
    } while (has_unverified_pin && !Verify(addresses, rows));
    return true;
}

void RowLocator::Pin(uint32_t place, std::shared_ptr<const RowFile> file_rows) {
    version.files[place]->last_used.store(now, std::memory_order_relaxed);
    if (file_rows) {
        pinned_files[place] = file_rows.get();
        has_unverified_pin |= !file_rows->is_verified;
        pins.emplace_back(place, std::move(file_rows));
    }
}

bool RowLocator::PointAt(std::span<const RowAddress> addresses, std::vector<RowPointer> &rows) {
    rows.resize(addresses.size());
    const auto width = layout.Width();
    const auto point_at = [&](size_t i) {
        const auto [place, position] = addresses[i];
        rows[i] = pinned_files[place]->FirstRow() + position * width;
        __builtin_prefetch(rows[i]);
        __builtin_prefetch(rows[i] + std::min(width - 1, CACHE_LINE_BYTES));
    };
    // Every open file that is hit is pinned before any is built, so that no build evicts one of them.
    auto &cache = *source.index->rows;
    std::vector<size_t> closed;
    for (size_t i = 0; i < addresses.size(); i++) {
        const auto place = addresses[i].file;
        if (!pinned_files[place] && !is_bypassed[place]) {
            Pin(place, version.files[place]->Rows() ? cache.Find(version, place, source.terms) : nullptr);
        }
        pinned_files[place] ? point_at(i) : closed.push_back(i);
    }
    bool is_complete = true;
    for (const auto i : closed) {
        const auto place = addresses[i].file;
        if (!pinned_files[place] && !is_bypassed[place]) {
            Pin(place, cache.Load(version, place, Reader(), source.terms));
            is_bypassed[place] = !pinned_files[place];
        }
        if (pinned_files[place]) {
            point_at(i);
        } else if (const auto found = fetched.find(Packed(addresses[i])); found != fetched.end()) {
            rows[i] = found->second;
        } else {
            missed[place].push_back(addresses[i].row);
            is_complete = false;
        }
    }
    return is_complete;
}

bool RowLocator::Verify(std::span<const RowAddress> addresses, std::span<const RowPointer> rows) {
    for (size_t i = 0; i < addresses.size(); i++) {
        const auto place = addresses[i].file;
        if (const auto *file = pinned_files[place]; file && !file->IsSound(rows[i], layout)) {
            // Its pin stays, for the sound rows that the caller already has.
            const auto pin = std::ranges::find_if(pins, [&](const auto &held) { return held.second.get() == file; });
            version.files[place]->Forget(pin->second);
            pinned_files[place] = nullptr;
            is_bypassed[place] = was_damaged[place];
            was_damaged[place] = true;
            return false;
        }
    }
    return true;
}

void RowLocator::Fetch() {
    for (auto &[place, positions] : std::exchange(missed, {})) {
        Fetch(place, std::move(positions));
    }
}

void RowLocator::Fetch(uint32_t place, std::vector<uint32_t> positions) {
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    // These rows are the query's, like any operator's state, so they count against DuckDB's memory limit.
    const auto allocate = [&](size_t size_bytes) {
        const auto bytes =
            std::make_shared<duckdb::AllocatedData>(duckdb::BufferAllocator::Get(context).Allocate(size_bytes));
        std::memset(bytes->get(), 0, size_bytes);
        return Region({bytes, bytes->get()}, size_bytes);
    };
    RowWriter writer(Draft::InMemory(positions.size() * layout.Width(), allocate), positions.size(), layout);
    auto next = positions.begin();
    const auto keep_wanted = [&](duckdb::DataChunk &chunk) {
        chunk.data.back().Flatten(chunk.size());
        const auto *position = duckdb::FlatVector::GetData<int64_t>(chunk.data.back());
        duckdb::SelectionVector kept(chunk.size());
        size_t count = 0;
        for (size_t i = 0; i < chunk.size() && next != positions.end(); i++) {
            if (position[i] == *next) {
                kept.set_index(count++, i);
                ++next;
            }
        }
        if (count > 0) {
            chunk.Slice(kept, count);
            writer.Append(chunk);
        }
    };
    Reader().Scan(version.files[place]->listed, version.shape->AllColumns(), keep_wanted,
                  TableReader::RowRange{positions.front(), positions.back()});
    const auto &excerpt = *excerpts.emplace_back(std::move(writer).Finish());
    for (size_t i = 0; i < positions.size(); i++) {
        fetched[Packed({place, positions[i]})] = excerpt.FirstRow() + i * layout.Width();
    }
}

void RowLocator::ReleaseFiles() {
    for (const auto &[place, file_rows] : pins) {
        pinned_files[place] = nullptr;
    }
    pins.clear();
    has_unverified_pin = false;
}

void RowLocator::ReleaseFetched() {
    if (!excerpts.empty()) {
        fetched.clear();
        excerpts.clear();
    }
}

TableReader &RowLocator::Reader() {
    return reader ? *reader : reader.emplace(context, source.table);
}

} // namespace stoker
