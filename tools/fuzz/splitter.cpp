#include "parser/lookup_rewrite.hpp"
#include "parser/scanner.hpp"
#include "parser/script.hpp"
#include "tools/fuzz/check.hpp"

#include <algorithm>

namespace stoker::fuzz {
namespace {

size_t CountTokens(std::string_view text) {
    size_t count = 0;
    for (Scanner scanner(text); scanner.Next().kind != TokenKind::END;) {
        count++;
    }
    return count;
}

void CheckLookupRewrite(std::string_view statement) {
    try {
        if (const auto rewritten = RewriteLookupJoins(statement)) {
            Check(SplitScript(*rewritten).size() == 1, "a rewritten statement is still one statement");
        }
    } catch (const SqlError &error) {
        Check(!error.span || error.span->end <= statement.size(), "an error points into the text");
    }
}

void CheckSplitter(std::string_view script) {
    const auto statements = SplitScript(script);
    Check(HasStatementOfOurs(script) == std::ranges::any_of(statements, &ScriptStatement::is_ours),
          "the quick scan agrees with the splitter");
    size_t end = 0;
    for (const auto &statement : statements) {
        Check(statement.offset >= end && statement.length > 0, "statements are in order");
        Check(SplitScript(script.substr(end, statement.offset - end)).empty(), "nothing is lost between statements");
        end = statement.offset + statement.length;

        const auto text = statement.TextIn(script);
        const auto alone = SplitScript(text);
        Check(alone.size() == 1 && alone[0].length == text.size() && alone[0].is_ours == statement.is_ours,
              "a statement reads the same alone");
        Check(CountTokens(ReplaceBackquotes(text)) == CountTokens(text), "replacing backquotes keeps the tokens");
        CheckLookupRewrite(text);
    }
    Check(SplitScript(script.substr(end)).empty(), "nothing is lost after the last statement");
}

} // namespace
} // namespace stoker::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stoker::fuzz::CheckSplitter(stoker::fuzz::AsText(data, size));
    return 0;
}
