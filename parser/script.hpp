#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace stoker {

// None of these throws for bad SQL, sets a limit or needs the grammar.

//! From a statement's first token to its last, without the `;`.
struct ScriptStatement {
    size_t offset = 0;
    size_t length = 0;
    //! By its first words. It may still fail to parse.
    bool is_ours = false;

    [[nodiscard]] std::string_view TextIn(std::string_view script) const { return script.substr(offset, length); }
};

//! Leaves out empty statements. A string or comment that is never closed runs to the end of the script.
std::vector<ScriptStatement> SplitScript(std::string_view script);

//! Whether `SplitScript` would find one of ours. Every query passes through here, so it allocates nothing.
bool HasStatementOfOurs(std::string_view script);

//! The table function that gives the rows of EXPLAIN REWRITE, from the query's text.
inline constexpr const char *EXPLAIN_REWRITE_FUNCTION = "stoker_explain_rewrite";
//! Where the query begins, if the statement is EXPLAIN REWRITE. That query is DuckDB's to parse.
std::optional<size_t> ExplainedRewriteOffset(std::string_view statement);

} // namespace stoker
