#include "analyzer/views/view_aliases.hpp"

#include "common/sql_text.hpp"
#include "parser/scanner.hpp"

#include <algorithm>

namespace stoker {

namespace {

struct MovedSource {
    TableRef source;
    std::string new_alias;
};

//! `parts` is a dotted name. In `sales.amount` the first part may be a table that is named as its database is, so it
//! counts as a database only where a source's schema or name follows, or a macro is called.
const MovedSource *FindMoved(const std::vector<MovedSource> &moved, const std::vector<Token> &parts, bool is_call) {
    const auto found = std::ranges::find_if(moved, [&](const MovedSource &candidate) {
        const auto second = parts[1].Unquoted();
        return EqualsIgnoringCase(parts[0].Unquoted(), candidate.source.database) &&
               (is_call || EqualsIgnoringCase(second, candidate.source.name) ||
                (parts.size() > 2 && EqualsIgnoringCase(second, candidate.source.schema)));
    });
    return found == moved.end() ? nullptr : &*found;
}

std::string ReplaceAliases(const std::string &text, const std::vector<MovedSource> &moved) {
    std::string replaced;
    size_t copied = 0;
    Scanner scanner(text);
    for (auto token = scanner.Next(); token.kind != TokenKind::END; token = scanner.Next()) {
        std::vector<Token> parts = {token};
        for (auto ahead = scanner; token.IsName() && ahead.Next().Is('.') && ahead.Peek().IsName(); scanner = ahead) {
            parts.push_back(ahead.Next());
        }
        if (const auto *source = parts.size() > 1 ? FindMoved(moved, parts, scanner.Peek().Is('(')) : nullptr) {
            replaced.append(text, copied, token.offset - copied).append(QuoteNameIfNeeded(source->new_alias));
            copied = token.End();
        }
    }
    return replaced.append(text, copied);
}

} // namespace

ViewDefinition UnderPresentAliases(ViewDefinition view, const AliasFinder &alias_of) {
    const auto locate = [&](TableRef &table) { table.database = alias_of(table.database_id).value_or(table.database); };
    std::vector<MovedSource> moved;
    for (auto &source : view.sources) {
        const auto as_typed = source;
        locate(source);
        if (!EqualsIgnoringCase(source.database, as_typed.database)) {
            moved.push_back({as_typed, source.database});
        }
    }
    if (!moved.empty()) {
        view.query.text = ReplaceAliases(view.query.text, moved);
    }
    locate(view.table);
    if (view.target) {
        locate(*view.target);
    }
    std::ranges::for_each(view.depends_on, locate);
    std::ranges::for_each(view.query.search_path, locate);
    return view;
}

} // namespace stoker
