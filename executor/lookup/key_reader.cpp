#include "executor/lookup/key_reader.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>

#include <numeric>

namespace stoker {

using duckdb::DataChunk;
using duckdb::FlatVector;

std::shared_ptr<const FileKeys> KeyReader::Read(DataFile &file) {
    auto &keys = *files.emplace_back(std::make_shared<FileKeys>(FileKeys{.name = file.name}));
    writer.BeginFile(keys);
    if (file.listed.IsInlined()) {
        ReadInlined(file, keys);
    } else {
        auto columns = shape.key;
        if (shape.picks_rows) {
            columns.insert(columns.end(), {duckdb::COLUMN_IDENTIFIER_ROW_ID, TableReader::COMMIT_COLUMN});
        }
        reader.Scan(file.listed, columns, [&](DataChunk &chunk) {
            if (shape.picks_rows && !shape.sequence && reader.IsRenumbered()) {
                NoteCommits(chunk, keys.row_count == 0);
            }
            Add(chunk, keys);
        });
    }
    if (shape.picks_rows && !shape.sequence && keys.row_count > 0 && !file.listed.IsInlined() &&
        reader.CarriesRowIds()) {
        carried.push_back(&keys);
    }
    if (const auto draft = std::move(row_ids)) {
        draft->Resize(keys.row_count * sizeof(int64_t));
        keys.row_ids = space.Unmapped(draft->Finish());
    }
    return files.back();
}

void KeyReader::NoteCommits(DataChunk &chunk, bool is_first) {
    auto &file = is_first ? renumbered.emplace_back() : renumbered.back();
    chunk.Flatten();
    const auto *ids = FlatVector::GetData<int64_t>(chunk.data[shape.key.size()]);
    const auto *commits = FlatVector::GetData<int64_t>(chunk.data.back());
    for (size_t i = 0; i < chunk.size(); i++) {
        file.Append(ids[i], commits[i]);
    }
}

// Row ids take room only in a file where they do not count up, as after an UPDATE.
void KeyReader::AppendRowIds(std::span<const int64_t> ids, FileKeys &file) {
    if (file.row_count == 0) {
        file.first_row_id = ids.front();
    }
    bool counts_up = !row_ids;
    for (size_t i = 0; i < ids.size(); i++) {
        counts_up &= ids[i] == file.first_row_id + static_cast<int64_t>(file.row_count + i);
    }
    if (counts_up) {
        return;
    }
    const auto needed = file.row_count + ids.size();
    if (!row_ids) {
        row_id_capacity = needed;
        file.row_ids_name = UniqueName();
        row_ids = space.Begin(file.row_ids_name, needed * sizeof(int64_t));
        std::iota(reinterpret_cast<int64_t *>(row_ids->Bytes()),
                  reinterpret_cast<int64_t *>(row_ids->Bytes()) + file.row_count, file.first_row_id);
    } else if (needed > row_id_capacity) {
        row_id_capacity = std::max(needed, row_id_capacity * 2);
        row_ids->Resize(row_id_capacity * sizeof(int64_t));
    }
    // The writer sorts by these while the file is still being read, so until then it borrows the draft's bytes.
    file.row_ids = {{std::shared_ptr<void>(), row_ids->Bytes()}, needed * sizeof(int64_t)};
    std::ranges::copy(ids, file.row_ids.As<int64_t>() + file.row_count);
}

void KeyReader::Add(DataChunk &chunk, FileKeys &file) {
    if (chunk.size() > UINT32_MAX - file.row_count) {
        throw NoRoom("a data file has 2^32 rows or more");
    }
    const auto width = shape.key.size();
    if (shape.picks_rows) {
        chunk.data[width].Flatten(chunk.size());
        AppendRowIds({FlatVector::GetData<int64_t>(chunk.data[width]), chunk.size()}, file);
    }
    const auto first_row = std::exchange(file.row_count, file.row_count + chunk.size());
    duckdb::ValidityMask is_valid(chunk.size());
    for (size_t column = 0; column < width; column++) {
        chunk.data[column].Flatten(chunk.size());
        is_valid.Combine(FlatVector::Validity(chunk.data[column]), chunk.size());
    }
    duckdb::Vector hashes(duckdb::LogicalType::HASH);
    HashKeys(chunk, width, hashes);
    const auto *hash = FlatVector::GetData<uint64_t>(hashes);
    for (uint32_t i = 0; i < chunk.size(); i++) {
        if (is_valid.RowIsValid(i)) {
            writer.Add(hash[i], first_row + i);
        }
    }
}

void KeyReader::ReadInlined(DataFile &file, FileKeys &keys) {
    auto columns = shape.AllColumns();
    columns.push_back(duckdb::COLUMN_IDENTIFIER_ROW_ID);
    std::optional<duckdb::ColumnDataCollection> chunks;
    reader.Scan(file.listed, columns, [&](DataChunk &chunk) {
        if (!chunks) {
            chunks.emplace(duckdb::Allocator::DefaultAllocator(), chunk.GetTypes());
        }
        chunks->Append(chunk);
    });
    if (!chunks) {
        return;
    }
    auto key_columns = shape.key;
    key_columns.push_back(shape.types.size());
    for (auto &chunk : chunks->Chunks(key_columns)) {
        Add(chunk, keys);
    }
    const auto allocate = [&](size_t size_bytes) { return space.InMemory(size_bytes); };
    RowWriter rows(Draft::InMemory(chunks->Count() * shape.layout.Width(), allocate), chunks->Count(), shape.layout);
    for (auto &chunk : chunks->Chunks()) {
        rows.Append(chunk);
    }
    file.ExchangeRows(std::move(rows).Finish());
}

} // namespace stoker
