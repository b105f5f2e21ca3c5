#include "analyzer/lookup/lookup_analyzer.hpp"

#include "analyzer/lookup/lookup_options.hpp"
#include "analyzer/plan.hpp"
#include "analyzer/warmup/group_analyzer.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "parser/ast/statement.hpp"
#include "parser/printer.hpp"
#include "parser/scanner.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace stoker {
namespace {

void RequireLake(const TableRef &table, const ast::QualifiedName &name) {
    if (LakeIdIn(table.database_id).empty()) {
        throw SqlError(
            name.span,
            "only a table of a DuckLake that is attached at its newest snapshot can have a lookup index, and "
            "{} is not one. A materialized view can keep a copy of it in such a lake",
            table.Display());
    }
}

bool IsNested(std::string_view type) {
    return type.ends_with(']') || type.starts_with("STRUCT(") || type.starts_with("MAP(") || type == "VARIANT";
}

const ColumnInfo *FindColumn(const std::vector<ColumnInfo> &columns, std::string_view name) {
    const auto found =
        std::ranges::find_if(columns, [&](const auto &column) { return EqualsIgnoringCase(column.name, name); });
    return found == columns.end() ? nullptr : &*found;
}

//! The name as the table spells it. `role` ends the sentence that refuses a nested type.
std::string ResolveColumn(const ast::Name &name, const TableRef &table, const std::vector<ColumnInfo> &columns,
                          std::string_view role) {
    const auto *column = FindColumn(columns, name.text);
    if (!column) {
        std::vector<std::string> names(columns.size());
        std::ranges::transform(columns, names.begin(), &ColumnInfo::name);
        throw SqlError(name.span, "{} has no column named \"{}\"{}", table.Display(), name.text,
                       DidYouMean(name.text, names));
    }
    if (IsNested(column->type)) {
        throw SqlError(name.span, "\"{}\" is of the nested type {}, which cannot be {}", name.text, column->type, role);
    }
    return column->name;
}

LookupIndexDefinition Define(const ast::CreateLookupIndex &create, const TableRef &table,
                             const std::vector<ColumnInfo> &columns, const CatalogSnapshot &catalog) {
    if (!create.name && FindColumn(columns, "rowid")) {
        throw SqlError(create.table.span,
                       "{} has a column named rowid, which hides the row id that orders a key's rows. Rename it",
                       table.Display());
    }
    LookupIndexDefinition index{.table = table, .name = create.name ? create.name->text : ""};
    for (const auto &name : create.key) {
        auto column = ResolveColumn(name, table, columns, "part of a lookup key");
        if (std::ranges::count(index.key_columns, column) != 0) {
            throw SqlError(name.span, "the key names \"{}\" twice", name.text);
        }
        index.key_columns.push_back(std::move(column));
    }
    const auto [options, sequence_field, compute_group] = ReadIndexOptions(create.options, create.name.has_value());
    index.options = options;
    if (sequence_field) {
        index.sequence_field = ResolveColumn(*sequence_field, table, columns, "the sequence.field");
    }
    if (compute_group) {
        index.compute_group = ResolveGroup(catalog, compute_group->text, compute_group->span).Key();
    }
    return index;
}

//! The names of the columns that CREATE TABLE lists. Their types are for DuckDB to read.
std::vector<ColumnInfo> DeclaredColumns(const ast::CreateKeyedTable &create) {
    std::vector<ColumnInfo> columns;
    columns.reserve(create.elements.size());
    for (const auto &element : create.elements) {
        columns.push_back({.name = Scanner(element.sql.text).Next().Unquoted()});
    }
    return columns;
}

using Indexes = std::vector<const LookupIndexDefinition *>;

template <class Accept>
Indexes IndexesWhere(const CatalogSnapshot &catalog, Accept accepts_table) {
    Indexes indexes;
    for (const auto &[key, index] : catalog.lookup_indexes) {
        if (accepts_table(index->table)) {
            indexes.push_back(index.get());
        }
    }
    return indexes;
}

std::vector<std::string> ScriptOf(const Indexes &indexes, const AnalysisContext &context) {
    std::vector<std::string> script;
    for (const auto *index : indexes) {
        const auto &table = index->table;
        const auto lake = context.environment.tables.FindDatabase(table.database_id);
        ast::CreateLookupIndex create{.mode = ast::CreateMode::OR_REPLACE,
                                      .table = {{lake ? lake->alias : table.database, table.schema, table.name}},
                                      .options = WriteIndexOptions(*index)};
        if (!index->name.empty()) {
            create.name = {index->name};
        }
        for (const auto &column : index->key_columns) {
            create.key.push_back({column});
        }
        script.push_back(Print(ast::Statement{.body = ast::LookupStatement{std::move(create)}}));
    }
    return script;
}

//! The indexes of the table that the name means now. An index outlives its table, so a missing one is searched for.
Indexes IndexesOn(const ast::QualifiedName &name, const AnalysisContext &context) {
    auto &tables = context.environment.tables;
    const auto table = tables.FindTable(name.parts);
    for (const auto &candidate : table ? std::vector{table->ref} : tables.Candidates(name.parts)) {
        auto indexes = IndexesWhere(context.catalog, [&](const TableRef &indexed) { return indexed == candidate; });
        if (table || !indexes.empty()) {
            return indexes;
        }
    }
    // So that one on a lake which is gone for good can be dropped, by the name that SHOW gives it.
    return IndexesWhere(context.catalog, [&](const TableRef &indexed) {
        return std::ranges::equal(name.parts, std::array{indexed.database, indexed.schema, indexed.name},
                                  EqualsIgnoringCase) &&
               !tables.FindDatabase(indexed.database_id);
    });
}

const LookupIndexDefinition *FindNamed(const Indexes &indexes, const std::optional<ast::Name> &name) {
    const auto found = std::ranges::find_if(
        indexes, [&](const auto *index) { return EqualsIgnoringCase(index->name, name ? name->text : ""); });
    return found == indexes.end() ? nullptr : *found;
}

std::string NoSuchIndex(const std::optional<ast::Name> &name, const ast::QualifiedName &table, const Indexes &others) {
    return fmt::format("there is no {}lookup index {}on {}", !name && !others.empty() ? "unnamed " : "",
                       name ? QuoteNameIfNeeded(name->text) + " " : "", Print(table));
}

//! `others` are the indexes that the table does have.
[[noreturn]] void RefuseMissing(const std::optional<ast::Name> &name, const ast::QualifiedName &table,
                                const Indexes &others, const CatalogSnapshot &catalog) {
    const auto message = NoSuchIndex(name, table, others);
    std::vector<std::string> names;
    for (const auto *index : others) {
        names.push_back(index->name.empty() ? "the unnamed one" : QuoteNameIfNeeded(index->name));
    }
    if (!names.empty()) {
        throw SqlError(name ? name->span : table.span, "{}. It has: {}", message, fmt::join(names, ", "));
    }
    for (const auto &[key, index] : catalog.lookup_indexes) {
        if (!EqualsIgnoringCase(index->table.name, table.parts.back())) {
            names.push_back(index->table.name);
        }
    }
    throw SqlError(table.span, "{}{}", message, DidYouMean(table.parts.back(), names));
}

const LookupIndexDefinition *FindStored(const LookupIndexDefinition &index, const CatalogSnapshot &catalog) {
    const auto *stored = catalog.lookup_indexes.Find(index.Key());
    return stored ? stored->get() : nullptr;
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
    auto index = Define(create, table->ref, table->columns, context.catalog);
    const auto *existing = FindStored(index, context.catalog);
    if (existing && create.mode == ast::CreateMode::PLAIN) {
        throw SqlError(create.table.span,
                       "{} already has a lookup index{}, on ({}). Use CREATE OR REPLACE LOOKUP INDEX to change it",
                       table->ref.Display(), create.name ? " named " + QuoteNameIfNeeded(existing->name) : "",
                       existing->KeySql());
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
    const bool has_key = !create.index.key.empty();
    if (has_key) {
        RequireLake(table, name);
    }
    const auto index =
        has_key ? Define(create.index, table, DeclaredColumns(create), context.catalog) : LookupIndexDefinition{table};
    const bool is_replacing = tables.FindTable({table.database, table.schema, table.name}).has_value();
    if (is_replacing) {
        if (create.index.mode == ast::CreateMode::IF_NOT_EXISTS) {
            plan.Add(Note{"keep table " + table.Display()});
            return;
        }
        if (create.index.mode == ast::CreateMode::PLAIN && has_key) {
            throw SqlError(name.span, "{} already exists. To give it a key, run CREATE LOOKUP INDEX ON {} ({})",
                           table.Display(), table.Display(), index.KeySql());
        }
    }
    if (context.catalog.FindView(table)) {
        throw SqlError(name.span, "{} is a materialized view. Drop it first", table.Display());
    }
    if (!has_key) {
        plan.Add(LookupStep{CreateIndexedTable{.index = index, .sql = create.PlainSql()}});
        return;
    }
    const auto *existing = context.catalog.lookup_indexes.Find(table.Key());
    const auto previous = existing ? *existing : nullptr;
    if (previous && *previous != index && !is_replacing) {
        // That index may be a rival's that is creating this table, so only the statement that succeeds replaces it.
        plan.Add(Note{"replace " + Describe(index)});
    } else {
        PutIndex(index, previous.get(), plan);
    }
    // Without IF NOT EXISTS, only the statement that made the table succeeds, and so each knows whether it did.
    const bool may_exist = create.index.mode == ast::CreateMode::IF_NOT_EXISTS;
    auto strict = create;
    strict.index.mode = may_exist ? ast::CreateMode::PLAIN : create.index.mode;
    plan.Add(LookupStep{CreateIndexedTable{.index = index,
                                           .sql = strict.PlainSql(),
                                           .previous_index = previous,
                                           .is_replacing = is_replacing,
                                           .may_exist = may_exist}});
}

void AnalyzeStatement(const ast::DropLookupIndex &drop, const AnalysisContext &context, Plan &plan) {
    const auto indexes = IndexesOn(drop.table, context);
    if (const auto *index = FindNamed(indexes, drop.name)) {
        plan.Add(Erase(*index));
    } else if (drop.if_exists) {
        plan.Add(Note{NoSuchIndex(drop.name, drop.table, indexes)});
    } else {
        RefuseMissing(drop.name, drop.table, indexes, context.catalog);
    }
}

void AnalyzeStatement(const ast::WaitLookupIndex &wait, const AnalysisContext &context, Plan &plan) {
    const auto indexes = IndexesOn(wait.table, context);
    const auto *named = wait.name ? FindNamed(indexes, wait.name) : nullptr;
    if (wait.name ? !named : indexes.empty()) {
        RefuseMissing(wait.name, wait.table, indexes, context.catalog);
    }
    for (const auto *index : named ? Indexes{named} : indexes) {
        plan.Add(LookupStep{WaitForLookupIndex{*index}});
    }
}

} // namespace

void Analyze(const ast::LookupStatement &statement, const AnalysisContext &context, Plan &plan) {
    std::visit([&](const auto &body) { AnalyzeStatement(body, context, plan); }, statement);
}

std::vector<ResultColumn> ResultColumns(const ast::LookupStatement &) {
    return {};
}

std::string ShowQuery(const ast::ShowLookupIndexes &) {
    return "SELECT * FROM system.main.lookup_indexes ORDER BY database, schema, table_name, name NULLS FIRST";
}

std::vector<std::string> CreateLookupIndexesScript(const AnalysisContext &context) {
    return ScriptOf(
        IndexesWhere(context.catalog, [&](const TableRef &table) { return !context.catalog.FindView(table); }),
        context);
}

std::vector<std::string> IndexesOfViewScript(const TableRef &view, const AnalysisContext &context) {
    return ScriptOf(IndexesWhere(context.catalog, [&](const TableRef &table) { return table == view; }), context);
}

} // namespace stoker
