#include "executor/views/refresh/run_state_table.hpp"

#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/views/plan/view_plan.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <cctype>
#include <map>

namespace stoker {
namespace {

//! Free of the database's id where it can be, so that the row stays true when a file is attached under another name.
std::string RowName(const ViewDefinition &view) {
    return ReadKey(view.table, view.Storage());
}

//! DuckLake replaces such words as {DATA_PATH} in all that it sends to its catalog, even inside a value. In JSON a
//! brace before a capital is within a string, where it can be escaped.
std::string JsonSql(std::string_view json) {
    std::string escaped;
    for (size_t i = 0; i < json.size(); i++) {
        const bool opens_word = json[i] == '{' && i + 1 < json.size() && json[i + 1] >= 'A' && json[i + 1] <= 'Z';
        escaped += opens_word ? "\\u007b" : json.substr(i, 1);
    }
    return QuoteString(escaped);
}

std::string StateSql(const RunState &state) {
    return JsonSql(EncodeRunState(state));
}

//! Not by UPDATE: after one, DuckDB refuses a user's CHECKPOINT until every older transaction has ended.
bool ReplaceRows(BackgroundConnection &connection, const TableRef &table, const std::string &is_expected,
                 const std::vector<StateChange> &changes) {
    const auto removed =
        connection.Query(fmt::format("DELETE FROM {} WHERE {} RETURNING view_id, name", table.Sql(), is_expected));
    if (removed->RowCount() != changes.size()) {
        return false;
    }
    std::map<int64_t, std::string> names;
    for (const auto &row : removed->Collection().Rows()) {
        names[row.GetValue(0).GetValue<int64_t>()] = row.GetValue(1).ToString();
    }
    std::vector<std::string> rows;
    rows.reserve(changes.size());
    for (const auto &[view, expected, state] : changes) {
        rows.push_back(fmt::format("({}, {}, {}, {})", QuoteString(names.at(expected.view_id)), state.view_id,
                                   state.run, StateSql(state)));
    }
    connection.Execute(fmt::format("INSERT INTO {} VALUES {}", table.Sql(), fmt::join(rows, ", ")));
    return true;
}

} // namespace

std::string StateTableName(const ViewDefinition &view) {
    const auto name = RowName(view);
    return fmt::format("view_{:016x}", XXH3_64bits(name.data(), name.size()));
}

bool HasLakeDefinition(duckdb::ClientContext &context, const TableRef &name) {
    return std::ranges::any_of(OWN_SCHEMAS, [&](const char *schema) {
        const auto state = FindEntry(context, {name.database_id, name.database, schema, StateTableName({name})});
        return state && !state->comment.IsNull();
    });
}

RunStateTable::RunStateTable(BackgroundConnection &connection, const TableRef &storage)
    : connection(connection),
      shared_table{storage.database_id, storage.database, OwnSchema(connection, storage.database), "view_runs"} {}

TableRef RunStateTable::TableOf(const ViewDefinition &view) const {
    auto table = shared_table;
    if (table.IsInLake()) {
        table.name = StateTableName(view);
    }
    return table;
}

void RunStateTable::Prepare() {
    if (LookUpTable(connection, shared_table)) {
        return;
    }
    connection.Execute(fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}", QuoteName(shared_table.database),
                                   QuoteName(shared_table.schema)));
    if (!shared_table.IsInLake()) {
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
            const bool is_one_of_many = views.size() == 1 && !table.IsInLake();
            const auto filter = is_one_of_many ? " WHERE name = " + QuoteString(RowName(*view)) : "";
            const auto result = connection.Query("SELECT name, state FROM " + table.Sql() + filter);
            for (const auto &row : result->Collection().Rows()) {
                rows[table.IsInLake() ? RowName(*view) : row.GetValue(0).ToString()] = row.GetValue(1).ToString();
            }
        }
        if (!table.IsInLake()) {
            break;
        }
    }
    std::vector<std::optional<RunState>> states;
    for (const auto *view : views) {
        const auto row = rows.find(RowName(*view));
        states.push_back(row == rows.end() ? std::nullopt : std::optional(DecodeRunState(row->second, shared_table)));
    }
    return states;
}

void RunStateTable::Put(const ViewDefinition &view, const RunState &state) {
    Remove(view);
    const auto row = fmt::format("SELECT {} AS name, {}::BIGINT AS view_id, {}::BIGINT AS run, {} AS state",
                                 QuoteString(RowName(view)), state.view_id, state.run, StateSql(state));
    connection.Execute(shared_table.IsInLake() ? fmt::format("CREATE TABLE {} AS {}", TableOf(view).Sql(), row)
                                               : fmt::format("INSERT INTO {} {}", shared_table.Sql(), row));
    WriteDefinition(view);
}

bool RunStateTable::Advance(const std::vector<StateChange> &changes) {
    std::vector<int64_t> ids;
    std::string expected_runs;
    std::string runs;
    std::string states;
    std::string new_id;
    for (const auto &[view, expected, state] : changes) {
        ids.push_back(expected.view_id);
        expected_runs += fmt::format(" WHEN {} THEN {}", expected.view_id, expected.run);
        runs += fmt::format(" WHEN {} THEN {}", expected.view_id, state.run);
        states += fmt::format(" WHEN {} THEN {}", expected.view_id, StateSql(state));
        if (state.view_id != expected.view_id) {
            new_id += fmt::format(" WHEN {} THEN {}", expected.view_id, state.view_id);
        }
    }
    const auto table = TableOf(changes.front().view);
    if (!LookUpTable(connection, table)) {
        return false;
    }
    const auto is_expected = fmt::format("system.main.list_contains([{}], view_id) AND run = CASE view_id{} END",
                                         fmt::join(ids, ", "), expected_runs);
    if (!table.IsInLake()) {
        return ReplaceRows(connection, table, is_expected, changes);
    }
    const auto sql = fmt::format(
        "UPDATE {} SET run = CASE view_id{} END, state = CASE view_id{} END{} WHERE {}", table.Sql(), runs, states,
        new_id.empty() ? "" : fmt::format(", view_id = CASE view_id{} ELSE view_id END", new_id), is_expected);
    return connection.Execute(sql) == std::ssize(changes);
}

void RunStateTable::Remove(const ViewDefinition &view) {
    if (const auto table = TableOf(view); LookUpTable(connection, table)) {
        connection.Execute(
            table.IsInLake() ? "DROP TABLE " + table.Sql()
                             : fmt::format("DELETE FROM {} WHERE name = {}", table.Sql(), QuoteString(RowName(view))));
    }
}

std::optional<DefinitionInLake> RunStateTable::ReadDefinition(const ViewDefinition &view, const Databases &databases) {
    duckdb::Value comment;
    if (shared_table.IsInLake()) {
        connection.WithContext([&](duckdb::ClientContext &context) {
            if (const auto entry = FindEntry(context, TableOf(view))) {
                comment = entry->comment;
            }
        });
    }
    return comment.IsNull() ? std::nullopt : DecodeLakeDefinition(comment.ToString(), shared_table, databases);
}

void RunStateTable::WriteDefinition(const ViewDefinition &view) {
    if (shared_table.IsInLake()) {
        connection.Execute(
            fmt::format("COMMENT ON TABLE {} IS {}", TableOf(view).Sql(), JsonSql(EncodeLakeDefinition(view))));
    }
}

} // namespace stoker
