#include "parser/script.hpp"

#include "common/sql_text.hpp"
#include "parser/scanner.hpp"

namespace stoker {
namespace {

bool EndsStatement(const Token &token) {
    return token.kind == TokenKind::END || token.Is(';');
}

bool NamesObjectOfOurs(const Token &token, const Scanner &rest) {
    return token.IsAnyOf({"EXECUTION", "MATERIALIZED", "COMPUTE", "LOOKUP", "TASK"}) ||
           (token.Is("VIRTUAL") && rest.Peek().Is("COMPUTE"));
}

//! After `CREATE TABLE`: whether it has Flink's `PRIMARY KEY [(...)] NOT ENFORCED`, `COMMENT 'text'` or `'connector'
//! =`.
bool IsFlinkTable(Scanner scanner) {
    int depth = 0;
    bool follows_key = false;
    bool has_columns = false;
    for (auto token = scanner.Next(); !EndsStatement(token) && depth >= 0; token = scanner.Next()) {
        if (token.Is('(')) {
            depth++;
        } else if (token.Is(')')) {
            has_columns = --depth == 0 || has_columns;
        } else if (depth == 0 && token.Is("AS")) {
            return false;
        } else if (depth <= 1) {
            if ((follows_key && token.Is("NOT") && scanner.Peek().Is("ENFORCED")) ||
                (token.Is("COMMENT") && scanner.Peek().kind == TokenKind::STRING) ||
                (has_columns && EqualsIgnoringCase(token.text, "'connector'") && scanner.Peek().Is('='))) {
                return true;
            }
            follows_key = depth == 1 && (token.Is("PRIMARY") || (follows_key && token.Is("KEY")));
        }
    }
    return false;
}

//! After `ALTER TABLE`.
bool ModifiesView(Scanner scanner) {
    Token token;
    do {
        if (!scanner.Next().IsName()) {
            return false;
        }
        token = scanner.Next();
    } while (token.Is('.'));
    return token.Is("MODIFY") && scanner.Next().IsAnyOf({"REFRESH", "QUERY"});
}

//! After `SHOW`. With any one word but TASKS it is DuckDB's, and describes a table of that name.
bool ShowsOurs(Scanner scanner) {
    const auto first = scanner.Next();
    const auto second = EndsStatement(first) ? first : scanner.Next();
    return (first.Is("TASKS") && EndsStatement(second)) || (first.Is("EXECUTION") && second.Is("POOLS")) ||
           (first.Is("MATERIALIZED") && second.Is("VIEWS")) || (first.Is("COMPUTE") && second.Is("GROUPS")) ||
           (first.Is("LOOKUP") && second.Is("INDEXES")) || (first.Is("WARM") && second.Is("UP")) ||
           (first.Is("CREATE") && second.IsAnyOf({"ALL", "MATERIALIZED"}));
}

//! Looks at as few words as tell a statement from DuckDB's, so that a slip after them gets our message.
bool IsOurs(Token verb, Scanner rest) {
    if (verb.Is("EXPLAIN")) {
        verb = rest.Next();
        if (verb.Is("REWRITE")) {
            return true;
        }
        if (verb.Is('(')) {
            while (!verb.Is(')') && !EndsStatement(verb)) {
                verb = rest.Next();
            }
        }
        if (verb.Is("ANALYZE") || verb.Is(')')) {
            verb = rest.Next();
        }
    }
    if (verb.Is("CREATE")) {
        auto object = rest.Next();
        if (object.Is("OR") && rest.Next().Is("REPLACE")) {
            object = rest.Next();
        }
        if (object.Is("TEMPORARY") && rest.Peek().Is("TABLE")) {
            object = rest.Next();
        }
        return object.Is("TABLE") ? IsFlinkTable(rest) : NamesObjectOfOurs(object, rest);
    }
    if (verb.Is("ALTER") || verb.Is("DROP")) {
        const auto object = rest.Next();
        return verb.Is("ALTER") && object.Is("TABLE") ? ModifiesView(rest) : NamesObjectOfOurs(object, rest);
    }
    // DuckDB's EXECUTE of a prepared statement called `task` has no name after it.
    if (verb.Is("EXECUTE")) {
        return rest.Next().Is("TASK") && rest.Next().IsName();
    }
    if (verb.Is("SYSTEM")) {
        return rest.Next().IsAnyOf({"REFRESH", "WAIT", "STOP", "PAUSE", "START", "CANCEL", "DROP"});
    }
    return (verb.Is("SHOW") && ShowsOurs(rest)) || (verb.Is("USE") && rest.Next().Is('@')) ||
           (verb.Is("REFRESH") && rest.Next().IsAnyOf({"MATERIALIZED", "VIEW"})) ||
           (verb.Is("WARM") && rest.Next().Is("UP")) ||
           (verb.Is("COMMENT") && rest.Next().Is("ON") && rest.Next().Is("MATERIALIZED")) ||
           ((verb.Is("WAIT") || verb.Is("CANCEL")) && rest.Next().Is("WARM"));
}

} // namespace

std::vector<ScriptStatement> SplitScript(std::string_view script) {
    std::vector<ScriptStatement> statements;
    Scanner scanner(script);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (token.Is(';')) {
            continue;
        }
        ScriptStatement statement{.offset = token.offset, .is_ours = IsOurs(token, scanner)};
        for (; !EndsStatement(token); token = scanner.Next()) {
            statement.length = token.End() - statement.offset;
        }
        statements.push_back(statement);
    }
    return statements;
}

std::optional<size_t> ExplainedRewriteOffset(std::string_view statement) {
    Scanner scanner(statement);
    const bool is_explain = scanner.Next().Is("EXPLAIN");
    const auto second = scanner.Next();
    return is_explain && second.Is("REWRITE") ? std::optional(second.End()) : std::nullopt;
}

bool HasStatementOfOurs(std::string_view script) {
    const bool is_one_statement = script.find(';') >= script.find_last_not_of("; \t\r\n");
    Scanner scanner(script);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        if (IsOurs(token, scanner)) {
            return true;
        }
        if (is_one_statement) {
            return false;
        }
        while (!EndsStatement(token)) {
            token = scanner.Next();
        }
    }
    return false;
}

} // namespace stoker
