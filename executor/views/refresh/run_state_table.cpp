#include "executor/views/refresh/run_state_table.hpp"

#include "common/sql_text.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/views/plan/view_query.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

namespace stoker {

namespace {

//! Free of the database's id where it can be, so that the row stays true when a file is attached under another name.
std::string RowName(const ViewDefinition &view) {
    if (view.table.database_id != view.Storage().database_id) {
        return view.Key();
    }
    return QuoteName(FoldCase(view.table.schema)) + "." + QuoteName(FoldCase(view.table.name));
}

std::string StateSql(const RunState &state) {
    return QuoteString(nlohmann::json(state).dump());
}

} // namespace

RunStateTable::RunStateTable(BackgroundConnection &connection, const TableRef &storage)
    : connection(connection), is_lake(!LakeIdIn(storage.database_id).empty()),
      shared_table{storage.database_id, storage.database, OwnSchema(connection, storage.database), "view_runs"} {}

TableRef RunStateTable::TableOf(const ViewDefinition &view) const {
    auto table = shared_table;
    if (is_lake) {
        const auto name = RowName(view);
        table.name = fmt::format("view_{:016x}", XXH3_64bits(name.data(), name.size()));
    }
    return table;
}

void RunStateTable::Prepare() {
    if (LookUpTable(connection, shared_table)) {
        return;
    }
    connection.Execute(fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}", QuoteName(shared_table.database),
                                   QuoteName(shared_table.schema)));
    if (!is_lake) {
        connection.Execute(fmt::format("CREATE TABLE {} (name VARCHAR, view_id BIGINT, run BIGINT, state VARCHAR)",
                                       shared_table.Sql()));
    }
}

std::optional<RunState> RunStateTable::Read(const ViewDefinition &view) {
    return Read(std::vector{&view}).front();
}

std::vector<std::optional<RunState>> RunStateTable::Read(const std::vector<const ViewDefinition *> &views) {
    std::map<std::string, std::string> rows;
    for (const auto *view : views) {
        const auto table = TableOf(*view);
        if (LookUpTable(connection, table)) {
            const auto filter = views.size() == 1 ? " WHERE name = " + QuoteString(RowName(*view)) : "";
            const auto result = connection.Query("SELECT name, state FROM " + table.Sql() + filter);
            for (const auto &row : result->Collection().Rows()) {
                rows[row.GetValue(0).ToString()] = row.GetValue(1).ToString();
            }
        }
        if (!is_lake) {
            break;
        }
    }
    std::vector<std::optional<RunState>> states;
    for (const auto *view : views) {
        const auto row = rows.find(RowName(*view));
        states.push_back(row == rows.end() ? std::nullopt
                                           : std::optional(nlohmann::json::parse(row->second).get<RunState>()));
    }
    return states;
}

void RunStateTable::Put(const ViewDefinition &view, const RunState &state) {
    Remove(view);
    const auto row = fmt::format("SELECT {} AS name, {}::BIGINT AS view_id, {}::BIGINT AS run, {} AS state",
                                 QuoteString(RowName(view)), state.view_id, state.run, StateSql(state));
    connection.Execute(is_lake ? fmt::format("CREATE TABLE {} AS {}", TableOf(view).Sql(), row)
                               : fmt::format("INSERT INTO {} {}", shared_table.Sql(), row));
}

bool RunStateTable::Advance(const std::vector<StateChange> &changes) {
    std::vector<int64_t> ids;
    std::string expected_runs;
    std::string runs;
    std::string states;
    for (const auto &[view, expected_run, state] : changes) {
        ids.push_back(view.id);
        expected_runs += fmt::format(" WHEN {} THEN {}", view.id, expected_run);
        runs += fmt::format(" WHEN {} THEN {}", view.id, state.run);
        states += fmt::format(" WHEN {} THEN {}", view.id, StateSql(state));
    }
    const auto table = TableOf(changes.front().view);
    const auto sql = fmt::format("UPDATE {} SET run = CASE view_id{} END, state = CASE view_id{} END "
                                 "WHERE list_contains([{}], view_id) AND run = CASE view_id{} END",
                                 table.Sql(), runs, states, fmt::join(ids, ", "), expected_runs);
    return LookUpTable(connection, table) && connection.Execute(sql) == std::ssize(changes);
}

void RunStateTable::Remove(const ViewDefinition &view) {
    if (const auto table = TableOf(view); LookUpTable(connection, table)) {
        connection.Execute(
            is_lake ? "DROP TABLE " + table.Sql()
                    : fmt::format("DELETE FROM {} WHERE name = {}", table.Sql(), QuoteString(RowName(view))));
    }
}

} // namespace stoker
