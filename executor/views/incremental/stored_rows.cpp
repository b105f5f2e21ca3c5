#include "executor/views/incremental/stored_rows.hpp"

#include "executor/views/incremental/key_lookup.hpp"
#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <fmt/format.h>

namespace stoker::incremental {

namespace {

using duckdb::ExpressionType;

//! A file of so few rows is about the size of the two that a patch would write.
constexpr int64_t MAX_SMALL_ROWS = 100;

} // namespace

StoredRows::StoredRows(Runner &runner, duckdb::TableCatalogEntry &table, Columns columns, int64_t row_count)
    : table(table), columns(std::move(columns)), removed_ids(Empty({NewColumn(row_id.type)})),
      added(Empty(this->columns)), runner(runner), row_count(row_count) {}

bool StoredRows::IsSmall() const {
    return row_count <= MAX_SMALL_ROWS;
}

Relation StoredRows::Read(std::vector<Scan::Output> extras) const {
    extras.push_back({row_id, duckdb::COLUMN_IDENTIFIER_ROW_ID});
    Scan scan{&table, {}, static_cast<uint64_t>(row_count)};
    Project decoded;
    for (const auto &column : columns) {
        const duckdb::LogicalIndex position(scan.outputs.size());
        scan.outputs.push_back({NewColumn(table.GetColumn(position).Type()), position.index});
        decoded.outputs.push_back({column, Cast(Ref(scan.outputs.back().column), column.type)});
    }
    for (const auto &extra : extras) {
        scan.outputs.push_back(extra);
        decoded.outputs.push_back({extra.column, Ref(extra.column)});
    }
    return Make(std::move(decoded), {Make(std::move(scan))});
}

Relation StoredRows::ScanWith(const Column &extra, duckdb::column_t position) const {
    return Read({{extra, position}});
}

Relation StoredRows::Before() {
    if (!before) {
        before = IsSmall() ? runner.Materialize(Read({})) : Read({});
        if (IsSmall() && RowCount(before) != row_count) {
            throw std::runtime_error(fmt::format("{} does not have the rows that were left in it", table.name));
        }
    }
    return before;
}

void StoredRows::Change(const Relation &settled, Relation candidates) {
    const auto totals = TotalsOf(settled);
    added = Keep(AddedRows(runner.context, settled), columns);
    added_count = totals.added;
    if (totals.removed == 0) {
        return;
    }
    const auto removed_columns = NewColumnsLike(columns);
    const auto removed = Rename(Removals(settled), Merged(columns, {Weight()}), Merged(removed_columns, {Weight()}));
    if (!candidates) {
        candidates = IsSmall() ? Before() : Matching(runner, Before(), removed, SameValues(removed_columns, columns));
    }
    const auto identity = Identity(runner.context, columns);
    const auto removed_identity = Identity(runner.context, removed_columns);
    InnerJoin same;
    for (size_t i = 0; i < identity.size(); i++) {
        same.predicates.push_back(
            Compare({identity[i], ExpressionType::COMPARE_NOT_DISTINCT_FROM, removed_identity[i]}));
    }
    // Of equal rows, only as many go as the weight says.
    const auto number = NewColumn(Weight().type);
    const auto copy = NewColumn(Weight().type);
    const auto numbered = Make(Window{{}, {{number, RowNumber({})}}}, {removed});
    const auto copies =
        Make(Window{{number}, {{copy, RowNumber({Ref(number)})}}}, {Make(std::move(same), {candidates, numbered})});
    const auto goes =
        Compare({Ref(copy), ExpressionType::COMPARE_LESSTHANOREQUALTO, Call(runner.context, "abs", {Ref(Weight())})});
    removed_ids = runner.Materialize(Rename(Where(copies, goes), {row_id}, removed_ids->columns));
    if (RowCount(removed_ids) != totals.removed) {
        throw std::runtime_error(fmt::format("{} lacks rows that the change removes", table.name));
    }
}

Relation StoredRows::Surviving(const Relation &rows) const {
    if (IsEmpty(removed_ids)) {
        return rows;
    }
    const Comparison is_removed{Ref(row_id), ExpressionType::COMPARE_EQUAL, Ref(removed_ids->columns.front())};
    return Make(Join{duckdb::JoinType::ANTI, {is_removed}}, {rows, removed_ids});
}

Relation StoredRows::After() {
    return UnionAll({Keep(Surviving(Before()), columns), added});
}

} // namespace stoker::incremental
