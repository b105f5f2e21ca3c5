#include "executor/views/refresh/write_strategies.hpp"

#include "common/sql_text.hpp"
#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

//! What the old table hands on, and for a TO table the statement that makes it again.
struct Inheritance {
    TableFittings fittings;
    std::string create;
};

Inheritance InheritanceOf(ViewSession &session, duckdb::ClientContext &context,
                          const std::vector<ColumnInfo> &columns) {
    const auto &table = session.view.Storage();
    const auto &entry = *FindTableEntry(context, table);
    std::vector<std::string> dropped;
    std::vector<std::string> comments;
    if (!entry.comment.IsNull()) {
        comments.push_back(fmt::format("COMMENT ON TABLE {} IS {}", table.Sql(), entry.comment.ToSQLString()));
    }
    for (const auto &column : entry.GetColumns().Logical()) {
        const auto is_it = [&](const ColumnInfo &kept) { return EqualsIgnoringCase(kept.name, column.Name()); };
        if (!session.view.target && std::ranges::none_of(columns, is_it)) {
            dropped.push_back(column.Name());
        } else if (!column.Comment().IsNull()) {
            comments.push_back(fmt::format("COMMENT ON COLUMN {}.{} IS {}", table.Sql(), QuoteName(column.Name()),
                                           column.Comment().ToSQLString()));
        }
    }
    Inheritance inheritance{session.services.sources.OfStorage(table).FittingsOf(context, table, dropped)};
    // DuckDB alters no table that has an index, so these go first.
    auto &after_rows = inheritance.fittings.after_rows;
    after_rows.insert(after_rows.begin(), comments.begin(), comments.end());
    if (session.view.target) {
        const auto info = entry.GetInfo();
        info->on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
        inheritance.create = info->ToString();
    }
    return inheritance;
}

void ExecuteAll(BackgroundConnection &connection, const std::vector<std::string> &statements) {
    std::ranges::for_each(statements, [&](const std::string &sql) { connection.Execute(sql); });
}

} // namespace

bool SetsPartitioning(const ViewDefinition &view) {
    return view.phase == ViewPhase::CREATING &&
           (!view.partition_by.empty() || (view.previous && !view.previous->partition_by.empty()));
}

Written AppendRows(ViewSession &session, const std::string &select) {
    const auto &view = session.view;
    return {session.connection.Execute(
        fmt::format("INSERT INTO {}{} ({})", view.Storage().Sql(), view.target ? " BY NAME" : "", select))};
}

Written ReplaceRows(ViewSession &session, const std::string &select) {
    session.connection.Execute("DELETE FROM " + session.view.Storage().Sql());
    return AppendRows(session, select);
}

Written RebuildTable(ViewSession &session, const std::string &select, const std::vector<ColumnInfo> &columns,
                     const std::optional<TableInfo> &old) {
    auto &connection = session.connection;
    Inheritance inheritance;
    if (old) {
        connection.WithContext(
            [&](duckdb::ClientContext &context) { inheritance = InheritanceOf(session, context, columns); });
    }
    if (const auto &view = session.view; SetsPartitioning(view)) {
        const auto alter = fmt::format("ALTER TABLE {} SET PARTITIONED BY ", view.table.Sql());
        auto &statements = inheritance.fittings.before_rows;
        std::erase_if(statements, [&](const std::string &sql) { return sql.starts_with(alter); });
        if (!view.partition_by.empty()) {
            statements.push_back(fmt::format("{}({})", alter, fmt::join(view.partition_by, ", ")));
        }
    }
    const auto &fittings = inheritance.fittings;
    const auto create =
        fmt::format("CREATE OR REPLACE TABLE {} AS SELECT * FROM ({})", session.view.table.Sql(), select);
    Written written;
    if (inheritance.create.empty() && fittings.before_rows.empty()) {
        const auto created = connection.Query(create);
        written.rows = created->RowCount() == 0 ? 0 : created->GetValue(0, 0).GetValue<int64_t>();
    } else {
        connection.Execute(inheritance.create.empty() ? create + " LIMIT 0" : inheritance.create);
        ExecuteAll(connection, fittings.before_rows);
        written = AppendRows(session, select);
    }
    ExecuteAll(connection, fittings.after_rows);
    written.after_commit = fittings.after_commit;
    return written;
}

} // namespace stoker
