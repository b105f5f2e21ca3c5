#include "analyzer/lookup/lookup_analyzer.hpp"

#include "analyzer/lookup/lookup_options.hpp"
#include "analyzer/plan.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "parser/ast/statement.hpp"
#include "parser/printer.hpp"
#include "parser/scanner.hpp"

#include <algorithm>

namespace stoker {
namespace {

void RequireLake(const TableRef &table, const ast::QualifiedName &name) {
    if (LakeIdIn(table.database_id).empty()) {
        throw SqlError(name.span, "only a DuckLake table can have a lookup index, and {} is not in a lake",
                       table.Display());
    }
}

bool IsNested(std::string_view type) {
    return type.ends_with(']') || type.starts_with("STRUCT(") || type.starts_with("MAP(") || type == "VARIANT";
}

//! The key's columns, spelled as the table spells them.
std::vector<std::string> ResolveKey(const ast::CreateLookupIndex &create, const TableRef &table,
                                    const std::vector<ColumnInfo> &columns) {
    const auto find = [&](std::string_view name) {
        return std::ranges::find_if(columns, [&](const auto &column) { return EqualsIgnoringCase(column.name, name); });
    };
    if (find("rowid") != columns.end()) {
        throw SqlError(create.table.span,
                       "{} has a column named rowid, which hides the row id that orders a key's rows. Rename it",
                       table.Display());
    }
    std::vector<std::string> key;
    for (const auto &name : create.key) {
        const auto column = find(name.text);
        if (column == columns.end()) {
            std::vector<std::string> names(columns.size());
            std::ranges::transform(columns, names.begin(), &ColumnInfo::name);
            throw SqlError(name.span, "{} has no column named \"{}\"{}", table.Display(), name.text,
                           DidYouMean(name.text, names));
        }
        if (std::ranges::count(key, column->name) != 0) {
            throw SqlError(name.span, "the key names \"{}\" twice", name.text);
        }
        if (IsNested(column->type)) {
            throw SqlError(name.span, "\"{}\" is of the nested type {}, which cannot be part of a lookup key",
                           name.text, column->type);
        }
        key.push_back(column->name);
    }
    return key;
}

//! The names of the columns that CREATE TABLE lists. Their types are for DuckDB to read.
std::vector<ColumnInfo> DeclaredColumns(const ast::CreateKeyedTable &create) {
    std::vector<ColumnInfo> columns;
    columns.reserve(create.elements.size());
    for (const auto &element : create.elements) {
        columns.push_back({.name = Scanner(element.text).Next().Unquoted()});
    }
    return columns;
}

//! The index of the table that the name means now. An index outlives its table, so a missing one is searched for.
const LookupIndexDefinition *FindIndex(const ast::QualifiedName &name, const AnalysisContext &context) {
    auto &tables = context.environment.tables;
    if (const auto table = tables.FindTable(name.parts)) {
        return context.catalog.FindLookupIndex(table->ref);
    }
    for (const auto &candidate : tables.Candidates(name.parts)) {
        if (const auto *index = context.catalog.FindLookupIndex(candidate)) {
            return index;
        }
    }
    // So that one on a lake which is gone for good can be dropped, by the name that SHOW gives it.
    for (const auto &[key, index] : context.catalog.lookup_indexes) {
        const auto &table = index->table;
        if (std::ranges::equal(name.parts, std::array{table.database, table.schema, table.name}, EqualsIgnoringCase) &&
            !tables.FindDatabase(table.database_id)) {
            return index.get();
        }
    }
    return nullptr;
}

const LookupIndexDefinition &RequireIndex(const ast::QualifiedName &name, const AnalysisContext &context) {
    if (const auto *index = FindIndex(name, context)) {
        return *index;
    }
    std::vector<std::string> names;
    for (const auto &[key, index] : context.catalog.lookup_indexes) {
        if (!EqualsIgnoringCase(index->table.name, name.parts.back())) {
            names.push_back(index->table.name);
        }
    }
    throw SqlError(name.span, "there is no lookup index on {}{}", Print(name), DidYouMean(name.parts.back(), names));
}

void PutIndex(LookupIndexDefinition index, const LookupIndexDefinition *existing, Plan &plan) {
    if (existing && *existing == index) {
        plan.Add(Note{"keep " + Describe(index)});
    } else {
        plan.Add(Put(existing ? "replace" : "create", std::move(index)));
    }
}

void AnalyzeStatement(const ast::CreateLookupIndex &create, const AnalysisContext &context, Plan &plan) {
    auto &tables = context.environment.tables;
    const auto table = tables.FindTable(create.table.parts);
    if (!table) {
        throw SqlError(create.table.span, "no table is named {}{}", Print(create.table),
                       tables.SuggestTable(create.table.parts));
    }
    if (table->is_view) {
        throw SqlError(create.table.span,
                       "{} is a plain view. Only a table or a materialized view can have a lookup index",
                       table->ref.Display());
    }
    RequireLake(table->ref, create.table);
    LookupIndexDefinition index{table->ref, ResolveKey(create, table->ref, table->columns),
                                ReadIndexOptions(create.options)};
    const auto *existing = context.catalog.FindLookupIndex(table->ref);
    if (existing && create.mode == ast::CreateMode::PLAIN) {
        throw SqlError(create.table.span,
                       "{} already has a lookup index, on ({}). Use CREATE OR REPLACE LOOKUP INDEX to change it",
                       table->ref.Display(), existing->KeySql());
    }
    if (existing && create.mode == ast::CreateMode::IF_NOT_EXISTS) {
        index = *existing;
    }
    PutIndex(std::move(index), existing, plan);
}

void AnalyzeStatement(const ast::CreateKeyedTable &create, const AnalysisContext &context, Plan &plan) {
    const auto &name = create.index.table;
    auto &tables = context.environment.tables;
    const auto table = tables.PlaceTable(name.parts);
    RequireLake(table, name);
    LookupIndexDefinition index{table, ResolveKey(create.index, table, DeclaredColumns(create)),
                                ReadIndexOptions(create.index.options)};
    if (tables.FindTable({table.database, table.schema, table.name})) {
        if (create.index.mode == ast::CreateMode::IF_NOT_EXISTS) {
            plan.Add(Note{"keep table " + table.Display()});
            return;
        }
        if (create.index.mode == ast::CreateMode::PLAIN) {
            throw SqlError(name.span, "{} already exists. To give it a key, run CREATE LOOKUP INDEX ON {} ({})",
                           table.Display(), table.Display(), index.KeySql());
        }
    }
    if (context.catalog.FindView(table)) {
        throw SqlError(name.span, "{} is a materialized view. Drop it first", table.Display());
    }
    const auto *existing = context.catalog.lookup_indexes.Find(table.Key());
    const auto previous = existing ? *existing : nullptr;
    PutIndex(std::move(index), previous.get(), plan);
    plan.Add(LookupStep{CreateIndexedTable{table, create.PlainSql(), previous}});
}

void AnalyzeStatement(const ast::DropLookupIndex &drop, const AnalysisContext &context, Plan &plan) {
    if (drop.if_exists && !FindIndex(drop.table, context)) {
        plan.Add(Note{"there is no lookup index on " + Print(drop.table)});
        return;
    }
    plan.Add(Erase(RequireIndex(drop.table, context)));
}

void AnalyzeStatement(const ast::WaitLookupIndex &wait, const AnalysisContext &context, Plan &plan) {
    plan.Add(LookupStep{WaitForLookupIndex{RequireIndex(wait.table, context).table}});
}

} // namespace

void Analyze(const ast::LookupStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit([&](const auto &body) { AnalyzeStatement(body, context, plan); }, statement);
}

std::vector<ResultColumn> ResultColumns(const ast::LookupStatement &) {
    return {};
}

std::string ShowQuery(const ast::ShowLookupIndexes &) {
    return "SELECT * FROM system.main.lookup_indexes ORDER BY database, schema, table_name";
}

std::vector<std::string> CreateLookupIndexesScript(const AnalysisContext &context) {
    std::vector<std::string> script;
    for (const auto &[key, index] : context.catalog.lookup_indexes) {
        const auto &table = index->table;
        const auto lake = context.environment.tables.FindDatabase(table.database_id);
        ast::CreateLookupIndex create{.mode = ast::CreateMode::OR_REPLACE,
                                      .table = {{lake ? lake->alias : table.database, table.schema, table.name}},
                                      .options = WriteIndexOptions(index->options)};
        for (const auto &column : index->key_columns) {
            create.key.push_back({column});
        }
        script.push_back(Print(ast::Statement{.body = ast::LookupStatement{std::move(create)}}));
    }
    return script;
}

} // namespace stoker
