#include "executor/views/incremental/source_deltas.hpp"

#include "executor/views/incremental/signed_rows.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <fmt/format.h>

namespace stoker::incremental {

namespace {

using duckdb::LogicalType;

//! The columns that any of the plan's scans of the table reads.
std::vector<Scan::Output> ColumnsRead(const MaintenancePlan &plan, const duckdb::TableCatalogEntry &table) {
    std::vector<Scan::Output> outputs;
    for (const auto &node : BottomUp(plan.root)) {
        const auto *scan = node->As<Scan>();
        if (!scan || scan->table != &table) {
            continue;
        }
        for (const auto &output : scan->outputs) {
            if (std::ranges::find(outputs, output.position, &Scan::Output::position) == outputs.end()) {
                outputs.push_back({NewColumn(output.column.type), output.position});
            }
        }
    }
    return outputs;
}

Relation ScanWithIds(duckdb::TableCatalogEntry &table, std::vector<Scan::Output> outputs, const Column &row_id) {
    outputs.push_back({row_id, duckdb::COLUMN_IDENTIFIER_ROW_ID});
    return Make(Scan{&table, std::move(outputs)});
}

//! Of no rows, it is 0.
int64_t Compute(Runner &runner, const Relation &rows, const std::string &function, const Exprs &arguments) {
    const auto column = NewColumn(LogicalType::BIGINT);
    const auto result = Make(Aggregate{{}, {{column, CallAggregate(runner.context, function, arguments)}}}, {rows});
    return TotalsOf(runner.Materialize(Where(result, IsNotNull(Ref(column)))), column).added;
}

int64_t CountRows(Runner &runner, duckdb::TableCatalogEntry &table) {
    return Compute(runner, Make(Scan{&table}), "count_star", {});
}

int64_t NextRowId(Runner &runner, const Relation &rows, const Column &row_id) {
    return Compute(runner, rows, "max", {Call(runner.context, "+", {Ref(row_id), Integer(1)})});
}

//! A checkpoint can renumber rows downwards, and then too few lie past the mark.
Relation ReadAppended(Runner &runner, duckdb::TableCatalogEntry &table, const std::vector<Scan::Output> &outputs,
                      AppendMark &mark) {
    const auto row_id = NewColumn(LogicalType::BIGINT);
    const auto is_new =
        Compare({Ref(row_id), duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, Integer(mark.next_row_id)});
    const auto appended = runner.Materialize(Where(ScanWithIds(table, outputs, row_id), is_new));
    mark.rows += RowCount(appended);
    if (mark.rows != CountRows(runner, table)) {
        throw std::runtime_error(fmt::format("the rows of {} have been renumbered", table.name));
    }
    mark.next_row_id = std::max(mark.next_row_id, NextRowId(runner, appended, row_id));
    return Signed(appended, 1);
}

std::vector<duckdb::Value> ReadClock(duckdb::ClientContext &context, const MaintenancePlan &plan,
                                     MaintenanceState &state) {
    std::vector<duckdb::Value> values;
    state.clock.clear();
    for (const auto &term : plan.clock_terms) {
        const auto &value = values.emplace_back(duckdb::ExpressionExecutor::EvaluateScalar(context, *term, true));
        state.clock.push_back(value.IsNull() ? std::nullopt : std::optional(value.ToString()));
    }
    return values;
}

} // namespace

SourceDeltas::SourceDeltas(Runner &runner, const MaintenancePlan &plan, std::vector<TableHistory> histories)
    : runner(runner), plan(plan), histories(std::move(histories)) {
    for (size_t place = 0; place < plan.tables.size(); place++) {
        if (const auto &open_delta = this->histories.at(place).open_delta;
            open_delta && !plan.tables[place]->IsDuckTable()) {
            deltas[place] = open_delta(*plan.tables[place]);
        }
    }
}

int64_t SourceDeltas::TouchedRows() const {
    uint64_t rows = 0;
    for (const auto &[place, delta] : deltas) {
        rows += delta->TouchedRows();
    }
    return static_cast<int64_t>(rows);
}

Events SourceDeltas::Read(MaintenanceState &state) {
    Events events;
    for (size_t place = 0; place < plan.tables.size(); place++) {
        auto &table = *plan.tables[place];
        auto &delta = events.tables[&table] = {histories[place].row_count};
        if (!histories[place].open_delta) {
            continue;
        }
        const auto outputs = ColumnsRead(plan, table);
        duckdb::vector<duckdb::column_t> positions;
        Columns columns;
        for (const auto &output : outputs) {
            delta.by_position[output.position] = output.column;
            positions.push_back(output.position);
            columns.push_back(output.column);
        }
        if (table.IsDuckTable()) {
            delta.change = ReadAppended(runner, table, outputs, state.marks.at(place));
        } else {
            delta.change = Buffered(deltas.at(place)->Read(positions), Merged(columns, {Weight()}));
            read_rows += RowCount(delta.change);
        }
    }
    for (const auto &term : plan.clock_terms) {
        const auto &text = state.clock.at(events.clock_before.size());
        events.clock_before.push_back((text ? duckdb::Value(*text) : duckdb::Value()).DefaultCastAs(term->return_type));
    }
    events.clock_now = ReadClock(runner.context, plan, state);
    return events;
}

Events StartFromNow(Runner &runner, const MaintenancePlan &plan, const std::vector<TableHistory> &histories,
                    MaintenanceState &state) {
    Events events;
    state = {.fingerprint = plan.fingerprint};
    for (size_t place = 0; place < plan.tables.size(); place++) {
        auto &table = *plan.tables[place];
        events.tables[&table] = {histories.at(place).row_count};
        if (table.IsDuckTable()) {
            const auto row_id = NewColumn(LogicalType::BIGINT);
            state.marks[place] = {NextRowId(runner, ScanWithIds(table, {}, row_id), row_id), CountRows(runner, table)};
        }
    }
    events.clock_now = events.clock_before = ReadClock(runner.context, plan, state);
    return events;
}

} // namespace stoker::incremental
