#include "executor/source/ducklake/lake_delta.hpp"

#include "common/covering_ranges.hpp"
#include "common/sql_text.hpp"
#include "executor/source/ducklake/lake_history.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <fmt/format.h>

#include <boost/dynamic_bitset.hpp>

namespace stoker {

namespace {

using duckdb::idx_t;
using Positions = boost::dynamic_bitset<>;

constexpr uint64_t ROW_GROUP_ROWS = 122'880;
//! Each range of a file is read by a scan of its own, which parses the file's footer.
constexpr size_t MAX_RANGES = 8;

//! One end of the comparison.
struct End {
    End(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, int64_t snapshot, bool is_present)
        : snapshot(snapshot), reader(context, table, is_present ? std::nullopt : std::optional(snapshot)),
          files(reader.ListFiles()) {}

    //! `places` are those of one file in `files`. History can list it twice, each time with some of its deletes.
    Positions Visible(const std::vector<size_t> &places, const FileFacts &facts) {
        Positions visible(facts.row_count);
        if (places.empty()) {
            return visible;
        }
        visible.set();
        if (facts.last_stamp > snapshot) {
            size_t position = 0;
            reader.Scan(files[places.front()], {TableReader::COMMIT_COLUMN}, [&](duckdb::DataChunk &chunk) {
                chunk.Flatten();
                for (const auto stamp : std::span(duckdb::FlatVector::GetData<int64_t>(chunk.data[0]), chunk.size())) {
                    visible.at(position++) = stamp <= snapshot;
                }
            });
        }
        for (const auto place : places) {
            reader.VisitDeleted(place, facts.row_count, [&](uint32_t position) { visible.reset(position); });
        }
        return visible;
    }

    void ScanInlined(const TableReader::Columns &columns, const TableReader::Consume &consume) {
        for (const auto &file : files) {
            if (file.IsInlined()) {
                reader.Scan(file, columns, consume);
            }
        }
    }

    const int64_t snapshot;
    TableReader reader;
    const std::vector<ListedFile> files;
};

struct FileDelta {
    [[nodiscard]] std::vector<Interval> Ranges() const {
        const auto differing = came | went;
        std::vector<Interval> runs;
        for (auto next = differing.find_first(); next != Positions::npos; next = differing.find_next(next)) {
            const auto position = static_cast<int64_t>(next);
            if (runs.empty() || next - runs.back().last > ROW_GROUP_ROWS) {
                runs.push_back({position, position});
            }
            runs.back().last = position;
        }
        return CoveringRanges(runs, MAX_RANGES, 0);
    }

    ListedFile file;
    Positions came;
    Positions went;
};

//! Collects rows with their weights.
class SignedRows {
public:
    SignedRows(duckdb::ClientContext &context, const duckdb::vector<duckdb::LogicalType> &types)
        : rows(std::make_shared<duckdb::ColumnDataCollection>(duckdb::BufferManager::GetBufferManager(context),
                                                              types)) {}

    //! Takes the chunk's leading columns.
    void Append(duckdb::DataChunk &chunk, const std::function<int64_t(idx_t)> &weight_of) {
        duckdb::SelectionVector chosen(chunk.size());
        duckdb::Vector weights(duckdb::LogicalType::BIGINT);
        idx_t count = 0;
        for (idx_t row = 0; row < chunk.size(); row++) {
            if (const auto weight = weight_of(row); weight != 0) {
                duckdb::FlatVector::GetData<int64_t>(weights)[count] = weight;
                chosen.set_index(count++, row);
                total += weight;
            }
        }
        duckdb::DataChunk output;
        output.InitializeEmpty(rows->Types());
        for (idx_t column = 0; column + 1 < output.ColumnCount(); column++) {
            output.data[column].Slice(chunk.data[column], chosen, count);
        }
        output.data.back().Reference(weights);
        output.SetCardinality(count);
        rows->Append(output);
    }

    const std::shared_ptr<duckdb::ColumnDataCollection> rows;
    int64_t total = 0;
};

[[noreturn]] void ThrowMiscounted(const std::string &table) {
    throw std::runtime_error(
        fmt::format("the history of {} does not add up to its row count", QuoteNameIfNeeded(table)));
}

} // namespace

struct LakeDelta::Comparison {
    Comparison(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, const LakeHistory &history,
               int64_t snapshot)
        : table_name(table.name), snapshot(snapshot), facts(history.FilesSince(snapshot)),
          after(context, table, history.now, true),
          has_inlined_changes(history.HasInlinedChanges(after.files, snapshot)) {
        const auto is_plain = [&](const FileFacts &file) {
            return !file.is_unsettled && (file.is_new || file.HasSameRowsAsAt(snapshot));
        };
        // Listing a snapshot takes several queries, and where files have only been added the facts say it all.
        if (has_inlined_changes || !std::ranges::all_of(facts | std::views::values, is_plain)) {
            before.emplace(context, table, snapshot, false);
        }
        std::map<std::string, std::array<std::vector<size_t>, 2>> places;
        for (size_t place = 0; before && place < before->files.size(); place++) {
            if (const auto &file = before->files[place]; !file.IsInlined()) {
                places[file.Identity()][0].push_back(place);
            }
        }
        for (size_t place = 0; place < after.files.size(); place++) {
            if (const auto &file = after.files[place];
                !file.IsInlined() && (before || facts.at(FileNameIn(file.info.path)).is_new)) {
                places[file.Identity()][1].push_back(place);
            }
        }
        for (const auto &[identity, both] : places) {
            Compare(both[0], both[1]);
        }
        ScanInlined({TableReader::COMMIT_COLUMN},
                    [&](auto &chunk, int64_t weight) { growth += weight * std::ssize(chunk); });
    }

    void ScanInlined(const TableReader::Columns &columns,
                     const std::function<void(duckdb::DataChunk &, int64_t)> &consume) {
        if (has_inlined_changes) {
            before.value().ScanInlined(columns, [&](auto &chunk) { consume(chunk, -1); });
            after.ScanInlined(columns, [&](auto &chunk) { consume(chunk, 1); });
        }
    }

    void Compare(const std::vector<size_t> &old_places, const std::vector<size_t> &new_places) {
        if (new_places.size() > 1) {
            throw std::runtime_error(fmt::format("the lake lists a file of {} twice", QuoteNameIfNeeded(table_name)));
        }
        const auto &file =
            new_places.empty() ? before.value().files[old_places.front()] : after.files[new_places.front()];
        const auto &known = facts.at(FileNameIn(file.info.path));
        if (old_places.size() == new_places.size() && known.HasSameRowsAsAt(snapshot)) {
            return;
        }
        const auto old_rows = before ? before->Visible(old_places, known) : Positions(known.row_count);
        const auto new_rows = after.Visible(new_places, known);
        if (old_rows != new_rows) {
            files.push_back({file, new_rows - old_rows, old_rows - new_rows});
            growth += static_cast<int64_t>(new_rows.count()) - static_cast<int64_t>(old_rows.count());
        }
    }

    const std::string table_name;
    const int64_t snapshot;
    const std::map<std::string, FileFacts> facts;
    End after;
    const bool has_inlined_changes;
    std::optional<End> before;
    std::vector<FileDelta> files;
    int64_t growth = 0;
};

LakeDelta::LakeDelta(duckdb::ClientContext &context, duckdb::TableCatalogEntry &table, Origin origin)
    : context(context) {
    const LakeHistory history(context, table, origin.table_id);
    history.RequireSnapshot(origin.snapshot, origin.snapshot_time);
    comparison = std::make_unique<Comparison>(context, table, history, origin.snapshot);
    if (comparison->growth != origin.growth) {
        // A delete is dated by when its transaction began, which can be before a snapshot that did not have it. It is
        // never before the last snapshot that changed the table, which has the same rows but expires sooner.
        comparison = std::make_unique<Comparison>(context, table, history, history.LastChangeBy(origin.snapshot));
    }
    if (comparison->growth != origin.growth) {
        ThrowMiscounted(table.name);
    }
}

LakeDelta::~LakeDelta() = default;

uint64_t LakeDelta::TouchedRows() const {
    uint64_t rows = 0;
    for (const auto &delta : comparison->files) {
        uint64_t in_file = 0;
        for (const auto &[first, last] : delta.Ranges()) {
            in_file += (last / ROW_GROUP_ROWS - first / ROW_GROUP_ROWS + 1) * ROW_GROUP_ROWS;
        }
        rows += std::min<uint64_t>(in_file, delta.came.size());
    }
    return rows;
}

std::shared_ptr<duckdb::ColumnDataCollection> LakeDelta::Read(const TableReader::Columns &columns) {
    auto &reader = comparison->after.reader;
    duckdb::vector<duckdb::LogicalType> types;
    for (const auto column : columns) {
        types.push_back(reader.BindData().types[column]);
    }
    types.emplace_back(duckdb::LogicalType::BIGINT);
    SignedRows output(context, types);
    for (const auto &delta : comparison->files) {
        const auto consume = [&](duckdb::DataChunk &chunk) {
            chunk.data.back().Flatten(chunk.size());
            const auto *positions = duckdb::FlatVector::GetData<int64_t>(chunk.data.back());
            output.Append(chunk, [&](idx_t row) {
                return static_cast<int>(delta.came[positions[row]]) - static_cast<int>(delta.went[positions[row]]);
            });
        };
        for (const auto &[first, last] : delta.Ranges()) {
            reader.Scan(delta.file, columns, consume, TableReader::RowRange(first, last));
        }
    }
    // Inlined rows are few, and those that stayed cancel out.
    const auto inlined = columns.empty() ? TableReader::Columns{TableReader::COMMIT_COLUMN} : columns;
    comparison->ScanInlined(inlined,
                            [&](auto &chunk, int64_t weight) { output.Append(chunk, [&](idx_t) { return weight; }); });
    if (output.total != comparison->growth) {
        ThrowMiscounted(comparison->table_name);
    }
    return output.rows;
}

} // namespace stoker
