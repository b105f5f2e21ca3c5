#include "parser/parser.hpp"
#include "parser/expectation.hpp"
#include "parser/printer.hpp"
#include "parser/quantity.hpp"
#include "parser/script.hpp"
#include "tools/fuzz/check.hpp"

namespace stoker::fuzz {
namespace {

//! Any other exception ends the run.
template <class Parse>
auto Attempt(std::string_view text, Parse parse) -> std::optional<decltype(parse(text))> {
    try {
        return parse(text);
    } catch (const SqlError &error) {
        const auto span = error.span.value_or(SourceSpan{});
        Check(span.begin <= span.end && span.end <= text.size(), "an error points into the text");
        Check(error.Render(text).starts_with(error.what()), "an error renders");
        Check(std::string_view(error.what()) != "syntax error", "what ANTLR refuses has an explanation");
        return std::nullopt;
    }
}

void CheckParser(std::string_view text) {
    if (const auto statement = Attempt(text, ParseStatement)) {
        Check(!FindExpectation(Outline(text), Goal::STATEMENT), "what ANTLR accepts fits the grammar");
        Check(HasStatementOfOurs(text), "what parses is known as ours");
        const auto printed = Print(*statement);
        Check(Attempt(printed, ParseStatement) == statement, "printing and parsing gives the same statement");
        Check(SplitScript(printed).size() == 1 && HasStatementOfOurs(printed), "a printed statement is one of ours");
    } else if (const auto error = DiagnoseNearMiss(text)) {
        Check(error->span && error->span->end <= text.size(), "a near miss points into the text");
    }
    Attempt(text, ParseSchedule);
    Attempt(text, [](std::string_view size) { return ParseSize(size); });
}

} // namespace
} // namespace stoker::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stoker::fuzz::CheckParser(stoker::fuzz::AsText(data, size));
    return 0;
}
