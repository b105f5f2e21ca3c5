#include "common/sql_text.hpp"
#include "parser/other_dialects.hpp"
#include "parser/reader.hpp"

#include <algorithm>

namespace stoker {
namespace {

std::vector<ast::Name> ReadKey(const Reader &reader, Grammar::KeyColumnsContext *node) {
    std::vector<ast::Name> key;
    for (auto *column : node->name()) {
        key.push_back(reader.ReadName(column));
    }
    return key;
}

std::optional<ast::Name> ReadIndexName(const Reader &reader, Grammar::NameContext *node) {
    return node ? std::optional(reader.ReadName(node)) : std::nullopt;
}

ast::TableElement ReadElement(const Reader &reader, Grammar::TableElementContext *node) {
    auto span = reader.SpanOf(node);
    auto comment = reader.TakeComment(span);
    return {reader.ReadSql(span), std::move(comment)};
}

//! A column that is its own key, without `PRIMARY KEY NOT ENFORCED`.
ast::TableElement ReadKeyColumn(const Reader &reader, Grammar::TableColumnContext *column) {
    auto whole = reader.SpanOf(column);
    ast::TableElement element{reader.ReadSql(column->name()), reader.TakeComment(whole)};
    for (auto *part : column->columnType()) {
        if (const auto span = reader.SpanOf(part); span.begin < whole.end) {
            element.sql.text += " " + reader.ReadSql({span.begin, std::min(span.end, whole.end)}).text;
        }
    }
    element.sql.span = whole;
    return element;
}

void RefuseConnector(const Reader &reader, const std::vector<ast::Option> &options) {
    for (const auto &option : options) {
        if (auto advice = EqualsIgnoringCase(option.name.text, "connector")
                              ? AdviseOnOtherDialect(reader.Source(), SourceSpan(option.name.span).begin)
                              : std::nullopt) {
            throw std::move(*advice);
        }
    }
}

ast::CreateKeyedTable ReadCreateTable(const Reader &reader, Grammar::CreateTableContext *node) {
    ast::CreateKeyedTable table{{.mode = reader.ReadMode(node->orReplace(), node->ifNotExists()),
                                 .table = reader.ReadName(node->qualifiedName()),
                                 .options = reader.ReadOptions(node->optionList())}};
    RefuseConnector(reader, table.index.options);
    if (node->TEMPORARY()) {
        throw SqlError(reader.SpanOf(node->TEMPORARY()), "a table with NOT ENFORCED or COMMENT cannot be TEMPORARY");
    }
    auto &key = table.index.key;
    for (auto *element : node->tableElement()) {
        auto *column = element->tableColumn();
        if (column && !column->PRIMARY()) {
            table.elements.push_back(ReadElement(reader, element));
        } else if (!key.empty()) {
            throw SqlError(reader.SpanOf(element), "a table has one primary key. For several columns, write "
                                                   "PRIMARY KEY (a, b) NOT ENFORCED");
        } else if (column) {
            key = {reader.ReadName(column->name())};
            table.elements.push_back(ReadKeyColumn(reader, column));
        } else {
            key = ReadKey(reader, element->keyColumns());
        }
    }
    if (node->COMMENT()) {
        table.comment = reader.ReadValue(node->STRING()).text;
    }
    const bool has_comment = table.comment || std::ranges::any_of(table.elements, [](const auto &element) {
                                 return element.comment.has_value();
                             });
    if (key.empty() && (!has_comment || !table.index.options.empty())) {
        throw SqlError(table.index.table.span, "this table has no PRIMARY KEY (...) NOT ENFORCED");
    }
    if (node->tableClauses()) {
        table.clauses = reader.ReadSql(node->tableClauses());
    }
    return table;
}

} // namespace

ast::LookupStatement ReadLookupStatement(const Reader &reader, Grammar::LookupStatementContext *node) {
    if (auto *create = node->createIndex()) {
        return ast::CreateLookupIndex{reader.ReadMode(create->orReplace(), create->ifNotExists()),
                                      ReadIndexName(reader, create->name()), reader.ReadName(create->qualifiedName()),
                                      ReadKey(reader, create->keyColumns()), reader.ReadOptions(create->optionList())};
    }
    if (auto *create = node->createTable()) {
        return ReadCreateTable(reader, create);
    }
    if (auto *drop = node->dropIndex()) {
        return ast::DropLookupIndex{drop->ifExists() != nullptr, ReadIndexName(reader, drop->name()),
                                    reader.ReadName(drop->qualifiedName())};
    }
    auto *wait = node->waitIndex();
    return ast::WaitLookupIndex{ReadIndexName(reader, wait->name()), reader.ReadName(wait->qualifiedName())};
}

} // namespace stoker
