#pragma once

#include "parser/scanner.hpp"

#include <vector>

namespace stoker {

//! A statement as the grammar sees it: its tokens one space apart, in ASCII, with literals emptied. Past a limit one
//! token stands for all the rest, which only a query may hold. So ANTLR's time, memory and depth are bounded, and a
//! query gets no limit from us.
class Outline {
public:
    static constexpr size_t MAX_TOKENS = 100'000;
    static constexpr size_t MAX_DEPTH = 64;

    //! Ends at the first `;`. `source` must outlive this.
    explicit Outline(std::string_view source, size_t max_tokens = MAX_TOKENS);

    [[nodiscard]] std::string_view Source() const { return source; }
    [[nodiscard]] const std::string &Text() const { return text; }
    //! One for each token of `Text()`, and then an END.
    [[nodiscard]] const std::vector<Token> &Tokens() const { return tokens; }
    //! Whether the token at `index` is the one that stands for the rest.
    [[nodiscard]] bool IsRest(size_t index) const { return is_cut && index + 2 == tokens.size(); }

private:
    std::string_view source;
    std::string text;
    std::vector<Token> tokens;
    bool is_cut = false;
};

//! 1 for a token that opens a bracket of any shape, -1 for one that closes it, else 0.
int DepthChange(const Token &token);

} // namespace stoker
