#include "tools/shell/completion.hpp"

#include "common/sql_text.hpp"
#include "parser/parser.hpp"
#include "parser/scanner.hpp"
#include "tools/shell/dot_commands.hpp"
#include "tools/shell/help.hpp"

#include <duckdb/parser/parser.hpp>

namespace stoker::shell {
namespace {

// Each query gives a name, and what to put after it.
constexpr const char *POOLS = "SELECT name, '' FROM system.execution_pools";
constexpr const char *GROUPS = "SELECT name, '' FROM system.compute_groups";
constexpr const char *VIEWS = "SELECT view, '' FROM system.view_refreshes UNION ALL "
                              "SELECT view_name, '' FROM duckdb_views() WHERE NOT internal";
constexpr const char *CONTAINERS = "SELECT database_name, '.' FROM duckdb_databases() UNION ALL "
                                   "SELECT schema_name, '.' FROM duckdb_schemas() WHERE NOT internal";
constexpr const char *ALL_TABLES = "(SELECT database_name, schema_name, table_name FROM duckdb_tables() UNION ALL "
                                   "SELECT database_name, schema_name, view_name FROM duckdb_views())";

bool StartsWith(std::string_view word, std::string_view typed) {
    return EqualsIgnoringCase(word.substr(0, typed.size()), typed);
}

std::set<std::string> AllKeywords() {
    std::set<std::string> words(Keywords().begin(), Keywords().end());
    for (const auto &keyword : duckdb::Parser::KeywordList()) {
        words.insert(duckdb::StringUtil::Upper(keyword.name));
    }
    // Options such as MAX_CONCURRENCY are not keywords of the grammar.
    for (const auto &topic : HelpTopics()) {
        Scanner scanner(topic.examples);
        for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
            if (token.kind == TokenKind::WORD && duckdb::StringUtil::IsUpper(std::string(token.text))) {
                words.emplace(token.text);
            }
        }
    }
    return words;
}

std::vector<std::string> FilesLike(const std::string &typed) {
    const auto folder = typed.substr(0, typed.rfind('/') + 1);
    std::vector<std::string> paths;
    std::error_code error;
    for (const auto &entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, error)) {
        paths.push_back(folder + entry.path().filename().string() + (entry.is_directory(error) ? "/" : ""));
    }
    return paths;
}

Completions CompleteCommand(const std::string &text) {
    const auto name = text.substr(0, text.find(' '));
    const auto typed = text.substr(text.rfind(' ') + 1);
    Completions found{typed.size()};
    for (const auto &word : name == text      ? DotCommandNames()
                            : name == ".read" ? FilesLike(typed)
                                              : DotCommandChoices(name)) {
        if (word.starts_with(typed)) {
            found.candidates.insert(word);
        }
    }
    return found;
}

//! A table that the statement names.
struct NamedTable {
    std::string sql;
    //! Its alias, or else the last part of its name.
    std::string label;
};

//! Those of the statement that holds the byte `cursor`.
std::vector<NamedTable> TablesAround(std::string_view script, size_t cursor) {
    std::vector<NamedTable> tables;
    Scanner scanner(script);
    bool is_in_list = false;
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.Is(';') && token.offset >= cursor) {
            break;
        }
        if (token.Is(';')) {
            tables.clear();
        }
        is_in_list = token.IsAnyOf({"FROM", "JOIN", "INTO", "UPDATE", "TABLE"}) || (is_in_list && token.Is(','));
        if (!is_in_list || !scanner.Peek().IsName()) {
            continue;
        }
        auto &table = tables.emplace_back();
        do {
            table.label = scanner.Next().Unquoted();
            table.sql += (table.sql.empty() ? "" : ".") + QuoteName(table.label);
        } while (scanner.Peek().Is('.') && scanner.Next().Is('.') && scanner.Peek().IsName());
        if (scanner.Peek().Is("AS")) {
            scanner.Next();
        }
        if (const auto alias = scanner.Peek();
            alias.IsName() &&
            (alias.kind != TokenKind::WORD || QuoteNameIfNeeded(FoldCase(alias.text)) == FoldCase(alias.text)) &&
            !alias.Is("SET")) {
            table.label = scanner.Next().Unquoted();
        }
    }
    return tables;
}

class StatementCompleter {
public:
    StatementCompleter(Connection &connection, std::vector<Token> before, std::string_view typed,
                       std::vector<NamedTable> tables)
        : connection(connection), before(std::move(before)), typed(typed), tables(std::move(tables)),
          found{typed.size()} {}

    Completions Complete() && {
        if (Back(0).Is('.') && Back(1).IsName()) {
            AddMembers(Back(2).Is('.') && Back(3).IsName() ? Back(3).Unquoted() : "", Back(1).Unquoted());
            AddColumns(Back(1).Unquoted());
        } else if (ExpectsGroup()) {
            AddNames(GROUPS);
        } else if (Back(0).Is("POOL")) {
            AddNames(POOLS);
        } else if (Back(0).Is("VIEW")) {
            AddNames(VIEWS);
            AddNames(CONTAINERS);
        } else if (Back(0).IsAnyOf({"FROM", "JOIN", "INTO", "TABLE", "UPDATE", "DESCRIBE", "SUMMARIZE", "ON", "USE"})) {
            AddNames(fmt::format("SELECT table_name, '' FROM {} WHERE (database_name = current_database() AND "
                                 "schema_name = current_schema()) OR database_name = 'temp'",
                                 ALL_TABLES));
            AddNames(CONTAINERS);
            if (Back(0).Is("ON")) {
                AddColumns();
            }
        } else {
            AddColumns();
        }
        if (found.candidates.empty() && !Back(0).Is('.') && !Back(0).Is('@')) {
            AddKeywords();
        }
        return std::move(found);
    }

private:
    [[nodiscard]] Token Back(size_t distance) const {
        return distance < before.size() ? before[before.size() - 1 - distance] : Token();
    }

    [[nodiscard]] bool ExpectsGroup() const {
        return Back(0).Is('@') || Back(0).Is("CLUSTER") || (Back(0).Is("GROUP") && Back(1).Is("COMPUTE")) ||
               (Back(0).Is('=') && Back(1).IsAnyOf({"ACTIVE", "STANDBY", "COMPUTE_GROUP"}));
    }

    //! What follows `database.container.`, or `container.` for a schema or a database.
    void AddMembers(const std::string &database, const std::string &container) {
        const auto name = QuoteString(FoldCase(container));
        if (!database.empty()) {
            AddNames(
                fmt::format("SELECT table_name, '' FROM {} WHERE lower(database_name) = {} AND lower(schema_name) = {}",
                            ALL_TABLES, QuoteString(FoldCase(database)), name));
            return;
        }
        AddNames(fmt::format("SELECT table_name, '' FROM {0} WHERE lower(schema_name) = {1} OR "
                             "(lower(database_name) = {1} AND schema_name = 'main') UNION ALL "
                             "SELECT schema_name, '.' FROM duckdb_schemas() WHERE lower(database_name) = {1}",
                             ALL_TABLES, name));
    }

    //! Of the table with that label, or of all.
    void AddColumns(const std::optional<std::string> &label = std::nullopt) {
        for (const auto &table : tables) {
            if (!label || EqualsIgnoringCase(table.label, *label)) {
                AddNames(fmt::format("SELECT column_name, '' FROM (DESCRIBE {})", table.sql));
            }
        }
    }

    void AddNames(const std::string &query) {
        const bool in_quotes = typed.starts_with('"');
        try {
            for (const auto &row : connection.Query(query).rows) {
                if (row[0] && StartsWith(*row[0], typed.substr(in_quotes ? 1 : 0))) {
                    const bool is_bare = !in_quotes && *row[0] == "default";
                    const auto name = is_bare ? *row[0] : in_quotes ? QuoteName(*row[0]) : QuoteNameIfNeeded(*row[0]);
                    found.candidates.insert(name + *row[1]);
                }
            }
        } catch (const Error &) {
            // The prompt is no place to report that a server is down.
            return;
        }
    }

    void AddKeywords() {
        static const auto keywords = AllKeywords();
        const bool in_lower_case = !typed.empty() && FoldCase(typed) == typed;
        for (const auto &keyword : keywords) {
            if (StartsWith(keyword, typed)) {
                found.candidates.insert(in_lower_case ? FoldCase(keyword) : keyword);
            }
        }
    }

    Connection &connection;
    std::vector<Token> before;
    std::string_view typed;
    std::vector<NamedTable> tables;
    Completions found;
};

} // namespace

Completions Complete(Connection &connection, const std::string &text, const std::string &after) {
    if (text.starts_with('.')) {
        return CompleteCommand(text);
    }
    std::vector<Token> tokens;
    Scanner scanner(text);
    for (auto token = scanner.NextOrComment(); token.kind != TokenKind::END; token = scanner.NextOrComment()) {
        if (token.kind != TokenKind::COMMENT || token.End() == text.size()) {
            tokens.push_back(token);
        }
    }
    std::string_view typed;
    if (!tokens.empty() && tokens.back().End() == text.size() && tokens.back().kind != TokenKind::SYMBOL) {
        const auto last = tokens.back();
        const bool is_open_name = last.kind == TokenKind::UNCLOSED && last.text.starts_with('"');
        if (last.kind != TokenKind::WORD && !is_open_name) {
            return {};
        }
        typed = last.text;
        tokens.pop_back();
    }
    return StatementCompleter(connection, std::move(tokens), typed, TablesAround(text + after, text.size())).Complete();
}

} // namespace stoker::shell
