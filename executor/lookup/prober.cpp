#include "executor/lookup/prober.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include <algorithm>
#include <bit>

namespace stoker {
namespace {

using duckdb::FlatVector;
using duckdb::sel_t;

constexpr size_t CACHE_LINE_BYTES = 64;

uint64_t Packed(RowAddress address) {
    return std::bit_cast<uint64_t>(address);
}

} // namespace

bool JoinSource::RowsMayFit() const {
    uint64_t size_bytes = version->keys.SizeBytes();
    for (const auto &file : version->files) {
        // A data file's size stands for its long strings and lists.
        size_bytes += file->keys->row_count * version->shape->layout.Width() + file->size_bytes;
    }
    return size_bytes <= index->rows.MakeSpace(terms).StoreLimit();
}

Prober::Prober(duckdb::ClientContext &context, const JoinSource &source)
    : context(context), source(source), version(*source.version), layout(version.shape->layout),
      first_rows(version.files.size()), found_no_room(version.files.size()) {
    duckdb::vector<duckdb::LogicalType> key_types;
    for (const auto column : version.shape->key) {
        key_types.push_back(version.shape->types[column]);
    }
    stored_keys.Initialize(context, key_types);
}

bool Prober::TryFind(duckdb::DataChunk &keys) {
    const auto count = keys.size();
    now = source.index->rows.Now();
    keys.Flatten();
    HashKeys(keys, keys.ColumnCount(), hashes);
    addresses.resize(count);
    version.keys.Find({FlatVector::GetData<uint64_t>(hashes), count}, addresses);
    for (auto &column : keys.data) {
        const auto &validity = FlatVector::Validity(column);
        for (size_t i = 0; i < count && !validity.AllValid(); i++) {
            addresses[i].file = validity.RowIsValid(i) ? addresses[i].file : NO_FILE;
        }
    }
    rows.assign(count, nullptr);
    candidates.resize(count);
    size_t candidate_count = 0;
    for (sel_t i = 0; i < count; i++) {
        candidates[candidate_count] = i;
        candidate_count += addresses[i].file != NO_FILE ? 1 : 0;
    }
    candidates.resize(candidate_count);
    while (!candidates.empty()) {
        if (!Locate()) {
            return false;
        }
        Verify(keys);
    }
    return true;
}

void Prober::Find(duckdb::DataChunk &keys) {
    while (!TryFind(keys)) {
        Fetch();
    }
}

void Prober::Pin(uint32_t place, std::shared_ptr<const RowFile> file_rows) {
    version.files[place]->last_used.store(now, std::memory_order_relaxed);
    if (file_rows) {
        first_rows[place] = file_rows->FirstRow();
        pinned.emplace_back(place, std::move(file_rows));
    }
}

bool Prober::Locate() {
    const auto width = layout.Width();
    const auto point_at = [&](sel_t i) {
        const auto [place, position] = addresses[i];
        rows[i] = first_rows[place] + position * width;
        __builtin_prefetch(rows[i]);
        __builtin_prefetch(rows[i] + std::min(width - 1, CACHE_LINE_BYTES));
    };
    // Every cached file that is hit is pinned before any is built, so that no build evicts one of them.
    std::vector<sel_t> uncached;
    for (const auto i : candidates) {
        const auto place = addresses[i].file;
        if (!first_rows[place]) {
            Pin(place, version.files[place]->Rows());
        }
        first_rows[place] ? point_at(i) : uncached.push_back(i);
    }
    bool is_complete = true;
    for (const auto i : uncached) {
        const auto place = addresses[i].file;
        if (!first_rows[place] && !found_no_room[place]) {
            Pin(place, source.index->rows.Load(version.files[place], version, Reader(), source.terms));
            found_no_room[place] = !first_rows[place];
        }
        if (first_rows[place]) {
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

void Prober::Verify(duckdb::DataChunk &keys) {
    const auto count = candidates.size();
    candidate_rows.resize(count);
    std::ranges::transform(candidates, candidate_rows.begin(), [&](sel_t i) { return rows[i]; });
    stored_keys.Reset();
    std::vector<sel_t> collided;
    duckdb::SelectionVector different(count);
    for (size_t column = 0; column < keys.ColumnCount(); column++) {
        layout.Read(candidate_rows, version.shape->key[column], stored_keys.data[column]);
        duckdb::Vector wanted(keys.data[column], duckdb::SelectionVector(candidates.data()), count);
        const auto different_count =
            duckdb::VectorOperations::NotEquals(wanted, stored_keys.data[column], nullptr, count, &different, nullptr);
        for (size_t j = 0; j < different_count; j++) {
            if (const auto i = candidates[different.get_index(j)]; std::exchange(rows[i], nullptr)) {
                collided.push_back(i);
            }
        }
    }
    candidates.clear();
    for (const auto i : collided) {
        addresses[i] = version.keys.FindOlder(FlatVector::GetData<uint64_t>(hashes)[i], addresses[i]);
        if (addresses[i].file != NO_FILE) {
            candidates.push_back(i);
        }
    }
}

void Prober::Fetch() {
    for (auto &[place, positions] : std::exchange(missed, {})) {
        Fetch(place, std::move(positions));
    }
}

void Prober::Fetch(uint32_t place, std::vector<uint32_t> positions) {
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    // These rows are the query's, like any operator's state, so they count against DuckDB's memory limit.
    const auto allocate = [&](size_t size_bytes) {
        const auto bytes =
            std::make_shared<duckdb::AllocatedData>(duckdb::BufferAllocator::Get(context).Allocate(size_bytes));
        std::memset(bytes->get(), 0, size_bytes);
        return Region({bytes, bytes->get()}, size_bytes);
    };
    auto &excerpt = excerpts.emplace_back(positions.size(), layout, allocate);
    auto next = positions.begin();
    const auto keep_wanted = [&](duckdb::DataChunk &chunk) {
        chunk.data.back().Flatten(chunk.size());
        const auto *position = FlatVector::GetData<int64_t>(chunk.data.back());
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
            excerpt.Append(chunk, layout, allocate);
        }
    };
    Reader().Scan(version.files[place]->listed, version.shape->AllColumns(), keep_wanted,
                  TableReader::RowRange{positions.front(), positions.back()});
    excerpt.RequireFull();
    for (size_t i = 0; i < positions.size(); i++) {
        fetched[Packed({place, positions[i]})] = excerpt.FirstRow() + i * layout.Width();
    }
}

void Prober::ReleaseFiles() {
    for (const auto &[place, file_rows] : pinned) {
        first_rows[place] = nullptr;
    }
    pinned.clear();
}

void Prober::ReleaseFetched() {
    if (!excerpts.empty()) {
        fetched.clear();
        excerpts.clear();
    }
}

TableReader &Prober::Reader() {
    return reader ? *reader : reader.emplace(context, source.table);
}

} // namespace stoker
