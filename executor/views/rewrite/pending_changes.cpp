#include "executor/views/rewrite/pending_changes.hpp"

#include "executor/source/source.hpp"
#include "executor/source/table_delta.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/incremental/runner.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <fmt/format.h>

#include <unordered_set>

namespace stoker::rewrite {
namespace {

using duckdb::ColumnDataCollection;
using duckdb::idx_t;

//! A change is read by one thread, and a table by all.
constexpr int64_t COST_OF_A_CHANGED_ROW = 10;

//! Calls `visit` with each row's chunk, place, hash without the weight, and weight.
void VisitRows(const ColumnDataCollection &rows, const auto &visit) {
    for (auto &chunk : rows.Chunks()) {
        duckdb::Vector hashes(duckdb::Value::HASH(0));
        for (idx_t column = 0; column + 1 < chunk.ColumnCount(); column++) {
            duckdb::Vector own(duckdb::LogicalType::HASH);
            duckdb::VectorOperations::Hash(chunk.data[column], own, chunk.size());
            if (column > 0) {
                duckdb::VectorOperations::CombineHash(own, hashes, chunk.size());
            }
            hashes.Reference(own);
        }
        hashes.Flatten(chunk.size());
        chunk.data.back().Flatten(chunk.size());
        for (idx_t row = 0; row < chunk.size(); row++) {
            visit(chunk, row, duckdb::FlatVector::GetValue<duckdb::hash_t>(hashes, row),
                  duckdb::FlatVector::GetValue<int64_t>(chunk.data.back(), row));
        }
    }
}

//! Without the pairs of one row that came and went, which an inlined row, a compaction and most updates make.
std::shared_ptr<ColumnDataCollection> Net(duckdb::ClientContext &context, std::shared_ptr<ColumnDataCollection> rows,
                                          bool &has_removals) {
    std::unordered_set<duckdb::hash_t> removed;
    VisitRows(*rows, [&](auto &, idx_t, duckdb::hash_t hash, int64_t weight) {
        if (weight < 0) {
            removed.insert(hash);
        }
    });
    if (removed.empty()) {
        return rows;
    }
    const auto text_of = [](duckdb::DataChunk &chunk, idx_t row) {
        std::string text;
        for (idx_t column = 0; column + 1 < chunk.ColumnCount(); column++) {
            text += chunk.GetValue(column, row).ToSQLString() + ',';
        }
        return text;
    };
    std::unordered_map<std::string, int64_t> sums;
    VisitRows(*rows, [&](auto &chunk, idx_t row, duckdb::hash_t hash, int64_t weight) {
        if (removed.contains(hash)) {
            sums[text_of(chunk, row)] += weight;
        }
    });
    auto net = std::make_shared<ColumnDataCollection>(duckdb::BufferManager::GetBufferManager(context), rows->Types());
    duckdb::SelectionVector kept(STANDARD_VECTOR_SIZE);
    idx_t kept_count = 0;
    VisitRows(*rows, [&](duckdb::DataChunk &chunk, idx_t row, duckdb::hash_t hash, int64_t weight) {
        auto *sum = removed.contains(hash) ? &sums.at(text_of(chunk, row)) : nullptr;
        if (!sum || *sum * weight > 0) {
            kept.set_index(kept_count++, row);
            has_removals = has_removals || weight < 0;
            if (sum) {
                *sum -= weight;
            }
        }
        if (row + 1 == chunk.size()) {
            duckdb::DataChunk slice;
            slice.InitializeEmpty(chunk.GetTypes());
            slice.Slice(chunk, kept, std::exchange(kept_count, 0));
            net->Append(slice);
        }
    });
    return net;
}

void RequireCheap(int64_t changed_rows, const Standing &standing) {
    int64_t all_rows = 0;
    for (const auto &source : standing.sources) {
        all_rows += source.now.row_count;
    }
    if (changed_rows * (all_rows < FEW_ROWS ? 2 : COST_OF_A_CHANGED_ROW) > all_rows) {
        throw Unusable("it is so far behind that the tables are cheaper");
    }
}

InputChange ReadChange(duckdb::ClientContext &context, const Relation &input, const Standing &standing,
                       const Standing::Source &source) {
    auto scan = *LeafOf(input)->As<Scan>();
    InputChange change{.weight = NewColumn(duckdb::LogicalType::BIGINT)};
    const auto growth = source.now.row_count - source.then.row_count;
    const auto came = std::max({source.now.next_row_id - source.then.next_row_id, growth, int64_t{0}});
    RequireCheap(came + came - growth, standing);
    if (scan.table->IsDuckTable()) {
        const auto row_id = NewColumn(duckdb::LogicalType::BIGINT);
        scan.outputs.push_back({row_id, duckdb::COLUMN_IDENTIFIER_ROW_ID});
        const auto is_new =
            Compare({Ref(row_id), duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, Integer(source.first_new_row)});
        change.rows = With(Reapply(input, {Where(Make(scan), is_new)}), {{change.weight, Integer(1)}});
        change.row_count = std::max<int64_t>(growth, 1);
        return change;
    }
    const auto delta = source.format->OpenDelta(context, *scan.table, source.then, source.now);
    if (std::cmp_greater(delta->TouchedRows(), FEW_ROWS)) {
        RequireCheap(static_cast<int64_t>(delta->TouchedRows()), standing);
    }
    duckdb::vector<duckdb::column_t> positions;
    std::ranges::transform(scan.outputs, std::back_inserter(positions), &Scan::Output::position);
    // A scan that needs no column is given the row id.
    std::erase_if(positions, duckdb::IsVirtualColumn);
    auto columns = input->columns;
    columns.resize(positions.size());
    columns.push_back(change.weight);
    auto rows = Net(context, delta->Read(positions), change.has_removals);
    change.row_count = static_cast<int64_t>(rows->Count());
    change.rows = Buffered(std::move(rows), columns);
    return change;
}

const Standing::Source *SourceOf(const Relation &node, const Standing &standing) {
    const auto *scan = node->As<Scan>();
    const auto found = std::ranges::find_if(standing.sources, [&](const Standing::Source &source) {
        return scan && IsEntryOf(*scan->table, source.table);
    });
    return found == standing.sources.end() ? nullptr : &*found;
}

} // namespace

int64_t RowsOf(const Relation &input, const Standing &standing) {
    int64_t rows = 0;
    for (const auto &node : BottomUp(input)) {
        const auto *source = SourceOf(node, standing);
        rows += source ? source->now.row_count : 0;
    }
    return rows;
}

std::vector<InputChange> ReadChanges(duckdb::ClientContext &context, const Block &view, const Standing &standing) {
    std::vector<InputChange> changes;
    for (size_t place = 0; place < view.inputs.size(); place++) {
        const auto &leaf = LeafOf(view.inputs[place]);
        for (const auto &node : BottomUp(leaf)) {
            const auto *source = SourceOf(node, standing);
            if (node->As<Scan>() && !source) {
                throw Unusable("its tables have changed");
            }
            if (!source || !source->has_changed) {
                continue;
            }
            if (node != leaf) {
                throw Unusable(fmt::format("it is behind {}, which it reads through more than filters and inner joins",
                                           source->table.Display()));
            }
            if (auto change = ReadChange(context, view.inputs[place], standing, *source); change.row_count > 0) {
                change.place = place;
                changes.push_back(std::move(change));
            }
        }
    }
    return changes;
}

} // namespace stoker::rewrite
