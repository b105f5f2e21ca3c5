#include "parser/reader.hpp"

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

//! A column that is its own key, without `PRIMARY KEY NOT ENFORCED`.
ast::SqlText ReadKeyColumn(const Reader &reader, Grammar::TableColumnContext *column) {
    auto sql = reader.ReadSql(column->name());
    for (auto *part : column->columnType()) {
        sql.text += " " + reader.ReadSql(part).text;
    }
    sql.span = reader.SpanOf(column);
    return sql;
}

ast::CreateKeyedTable ReadCreateTable(const Reader &reader, Grammar::CreateTableContext *node) {
    ast::CreateKeyedTable table{{.mode = reader.ReadMode(node->orReplace(), node->ifNotExists()),
                                 .table = reader.ReadName(node->qualifiedName()),
                                 .options = reader.ReadOptions(node->optionList())}};
    auto &key = table.index.key;
    for (auto *element : node->tableElement()) {
        auto *column = element->tableColumn();
        if (column && !column->PRIMARY()) {
            table.elements.push_back(reader.ReadSql(element));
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
    if (key.empty()) {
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
