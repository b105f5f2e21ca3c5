#include "executor/lookup/table_version.hpp"

#include "executor/lookup/index/run_writer.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>

#include <cstring>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace stoker {
namespace {

using duckdb::DataChunk;
using duckdb::FlatVector;

constexpr uint64_t MIN_EXPECTED_KEYS = 1 << 14;

//! Row ids take room only in a file where they do not count up, as after an UPDATE.
void AppendRowIds(std::span<const int64_t> ids, FileKeys &file, const Space &space) {
    if (ids.size() > UINT32_MAX - file.row_count) {
        throw NoRoom("a data file has 2^32 rows or more");
    }
    if (file.row_count == 0) {
        file.first_row_id = ids.front();
    }
    bool counts_up = file.row_ids.Size() == 0;
    for (size_t i = 0; i < ids.size(); i++) {
        counts_up &= ids[i] == file.first_row_id + static_cast<int64_t>(file.row_count + i);
    }
    if (!counts_up) {
        if (const auto size_bytes = (file.row_count + ids.size()) * sizeof(int64_t); size_bytes > file.row_ids.Size()) {
            auto grown = space.Store(std::max(size_bytes, file.row_ids.Size() * 2));
            for (uint32_t row = 0; row < file.row_count; row++) {
                grown.As<int64_t>()[row] = file.RowId(row);
            }
            file.row_ids = std::move(grown);
        }
        std::ranges::copy(ids, file.row_ids.As<int64_t>() + file.row_count);
    }
    file.row_count += ids.size();
}

//! The paths of the data files that are known to have lost no rows after `snapshot`.
std::unordered_set<std::string_view> FilesWithSameDeletes(const LakeTable &table, SnapshotId snapshot) {
    std::unordered_set<std::string_view> paths;
    if (table.inlined_delete_snapshot > snapshot) {
        return paths;
    }
    for (const auto &[id, file] : table.data_files) {
        paths.insert(file.path);
    }
    for (const auto &[id, file] : table.delete_files) {
        if (const auto *data = table.data_files.Find(*file.data_file_id); data && file.commit_snapshot > snapshot) {
            paths.erase(data->path);
        }
    }
    return paths;
}

//! Reads the keys of new files.
class KeyReader {
public:
    KeyReader(TableReader &reader, const TableShape &shape, uint64_t expected_keys, const Space &space)
        : reader(reader), shape(shape), space(space), writer(expected_keys, space, reader.check_stop) {}

    void Read(DataFile &file) {
        writer.BeginFile(*file.keys);
        auto columns = shape.key;
        columns.push_back(duckdb::COLUMN_IDENTIFIER_ROW_ID);
        if (file.listed.IsInlined()) {
            ReadInlined(file, std::move(columns));
        } else {
            reader.Scan(file.listed, columns, [&](DataChunk &chunk) { Add(chunk, *file.keys); });
        }
    }

    KeyIndex::Runs Finish() && { return std::move(writer).Finish(); }

private:
    //! The key's columns, then the row id.
    void Add(DataChunk &chunk, FileKeys &file) {
        const auto width = shape.key.size();
        const auto first_row = file.row_count;
        chunk.Flatten();
        AppendRowIds({FlatVector::GetData<int64_t>(chunk.data[width]), chunk.size()}, file, space);
        duckdb::Vector hashes(duckdb::LogicalType::HASH);
        HashKeys(chunk, width, hashes);
        duckdb::ValidityMask is_valid(chunk.size());
        for (size_t column = 0; column < width; column++) {
            is_valid.Combine(FlatVector::Validity(chunk.data[column]), chunk.size());
        }
        const auto *hash = FlatVector::GetData<uint64_t>(hashes);
        for (uint32_t i = 0; i < chunk.size(); i++) {
            if (is_valid.RowIsValid(i)) {
                writer.Add(hash[i], first_row + i);
            }
        }
    }

    //! A later transaction would see other inlined rows, so they are read with their keys, and kept.
    void ReadInlined(DataFile &file, TableReader::Columns key_columns) {
        auto columns = shape.AllColumns();
        columns.push_back(duckdb::COLUMN_IDENTIFIER_ROW_ID);
        key_columns.back() = shape.types.size();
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
        for (auto &chunk : chunks->Chunks(key_columns)) {
            Add(chunk, *file.keys);
        }
        const auto store = [&](size_t size_bytes) { return space.Store(size_bytes); };
        const auto rows = std::make_shared<RowFile>(chunks->Count(), shape.layout, store);
        for (auto &chunk : chunks->Chunks()) {
            rows->Append(chunk, shape.layout, store);
        }
        file.ExchangeRows(rows);
    }

    TableReader &reader;
    const TableShape &shape;
    const Space &space;
    RunWriter writer;
};

//! A bit for each deleted row of the file at `place`, or an empty region if it has none.
Region ReadDeleted(TableReader &reader, size_t place, uint32_t row_count, const Space &space) {
    Region deleted;
    reader.VisitDeleted(place, row_count, [&](uint32_t row) {
        if (deleted.Size() == 0) {
            deleted = space.InMemory(row_count / 8 + 1);
        }
        deleted.As<uint8_t>()[row / 8] |= 1U << row % 8;
    });
    return deleted;
}

KeyIndex MergeIfRoom(KeyIndex keys, const Space &space, const CheckStop &check_stop) {
    try {
        auto merged = keys.Merged(space, check_stop);
        return merged ? *std::move(merged) : std::move(keys);
    } catch (const NoRoom &) {
        return keys;
    }
}

} // namespace

std::shared_ptr<const TableVersion> BuildVersion(TableReader &reader, const LakeMoment &moment,
                                                 std::shared_ptr<const TableShape> shape, const TableVersion *base,
                                                 const LakeTable *feed, const Space &space) {
    std::unordered_map<std::string_view, size_t> place_in_base;
    std::unordered_set<std::string_view> same_deletes;
    KeyIndex::Runs runs;
    if (base && *base->shape == *shape) {
        runs = base->keys.LiveRuns();
        for (size_t place = 0; place < base->files.size(); place++) {
            if (!base->files[place]->listed.IsInlined()) {
                place_in_base[base->files[place]->identity] = place;
            }
        }
        if (feed && base->moment.IsComparableTo(moment) && base->moment.snapshot <= moment.snapshot) {
            same_deletes = FilesWithSameDeletes(*feed, base->moment.snapshot);
        }
    }
    const auto listed = reader.ListFiles();
    std::vector<std::optional<size_t>> known(listed.size());
    uint64_t new_bytes = 0;
    for (size_t place = 0; place < listed.size(); place++) {
        if (const auto found = place_in_base.find(listed[place].Identity()); found != place_in_base.end()) {
            known[place] = found->second;
            place_in_base.erase(found);
        } else {
            new_bytes += listed[place].SizeBytes();
        }
    }

    const auto version = std::make_shared<TableVersion>(TableVersion{moment, std::move(shape)});
    std::vector<LiveFile> live_files;
    // Empty files too, which the writer still points to.
    std::vector<std::shared_ptr<DataFile>> files;
    {
        KeyReader key_reader(reader, *version->shape, std::max(new_bytes, MIN_EXPECTED_KEYS), space);
        for (size_t place = 0; place < listed.size(); place++) {
            const auto &file = files.emplace_back(known[place] ? base->files[*known[place]]
                                                               : std::make_shared<DataFile>(listed[place]));
            if (!known[place]) {
                key_reader.Read(*file);
            }
            if (file->keys->row_count == 0) {
                continue;
            }
            version->files.push_back(file);
            live_files.push_back({file->keys, known[place] && same_deletes.contains(file->listed.info.path)
                                                  ? base->keys.Files()[*known[place]].deleted
                                                  : ReadDeleted(reader, place, file->keys->row_count, space)});
        }
        std::ranges::move(std::move(key_reader).Finish(), std::back_inserter(runs));
    }
    version->keys = MergeIfRoom(KeyIndex(std::move(live_files), runs), space, reader.check_stop);
    return version;
}

} // namespace stoker
