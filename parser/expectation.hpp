#pragma once

#include "parser/outline.hpp"

namespace stoker {

//! The grammar's entry rules.
enum class Goal { STATEMENT, SCHEDULE };

//! The first token at which no reading of a statement can go on, and what could have stood there.
struct Expectation {
    size_t token_index = 0;
    std::vector<std::string> keywords;
    //! Such as `a name` and `","`.
    std::vector<std::string> others;
};

//! Nothing if the outline fits the grammar. ANTLR's own errors say what was expected where a choice between rules
//! began, which may be several words before the mistake, and they list every keyword where a name would do.
std::optional<Expectation> FindExpectation(const Outline &outline, Goal goal);

} // namespace stoker
