#include "parser/expectation.hpp"

#include "parser/parser.hpp"

#include <StokerLexer.h>
#include <StokerParser.h>

#include <set>

namespace stoker {
namespace {

namespace atn = antlr4::atn;
using grammar::StokerLexer;
using grammar::StokerParser;

//! What to call a rule that is expected whole, in place of its first tokens. An empty text hides it.
std::optional<std::string_view> DescribeRule(size_t rule) {
    switch (rule) {
    case StokerParser::RuleName:
    case StokerParser::RuleLabel:
    case StokerParser::RuleQualifiedName:
        return "a name";
    case StokerParser::RuleOptionName:
        return "an option";
    case StokerParser::RuleValue:
        return "a value";
    case StokerParser::RuleSignedNumber:
        return "a number";
    case StokerParser::RuleSpan:
        return "a span such as 1 HOUR";
    case StokerParser::RuleUnit:
        return "a unit";
    case StokerParser::RulePattern:
        return "a pattern in single quotes";
    case StokerParser::RuleQuery:
        return "a query";
    case StokerParser::RuleCondition:
        return "a condition";
    case StokerParser::RuleSelectList:
        return "columns";
    case StokerParser::RuleColumnType:
        return "a type";
    case StokerParser::RuleOperand:
    case StokerParser::RuleItem:
        return "an expression";
    case StokerParser::RuleInfix:
    case StokerParser::RuleBracketed:
        return "";
    default:
        return std::nullopt;
    }
}

bool IsKeyword(size_t type) {
    return type >= 1 && type < StokerLexer::WORD;
}

std::string_view DescribeToken(size_t type) {
    static const std::map<size_t, std::string_view> DESCRIPTIONS = {
        {StokerLexer::STRING, "a string"},
        {StokerLexer::NUMBER, "a number"},
        {StokerLexer::LEFT_PAREN, R"("(")"},
        {StokerLexer::RIGHT_PAREN, R"x(")")x"},
        {StokerLexer::RIGHT_BRACKET, "a closing bracket"},
        {StokerLexer::COMMA, R"(",")"},
        {StokerLexer::EQUALS, R"("=")"},
        {StokerLexer::AT, R"("@")"},
        {StokerLexer::EOF, "the end"},
    };
    const auto found = DESCRIPTIONS.find(type);
    return found == DESCRIPTIONS.end() ? "" : found->second;
}

//! Follows every reading of the tokens at once through the grammar's transition network.
class Readings {
public:
    Readings(const StokerParser &parser, size_t rule) : network(parser.getATN()), vocabulary(parser.getVocabulary()) {
        Expand({network.ruleToStartState[rule], {}}, std::nullopt);
    }

    //! Changes nothing if no reading takes the token.
    bool Advance(size_t type) {
        std::vector<Place> reached;
        for (const auto &step : steps) {
            if (step.transition->matches(type, antlr4::Token::MIN_USER_TOKEN_TYPE, network.maxTokenType)) {
                reached.push_back({step.transition->target, step.returns});
            }
        }
        if (reached.empty()) {
            return false;
        }
        steps.clear();
        visited.clear();
        for (const auto &place : reached) {
            Expand(place, std::nullopt);
        }
        return true;
    }

    [[nodiscard]] Expectation Expected(size_t token_index) const {
        std::set<std::string> keywords;
        std::set<std::string> others;
        for (const auto &step : steps) {
            if (step.description) {
                others.emplace(*step.description);
            } else if (step.transition->getTransitionType() != atn::TransitionType::NOT_SET) {
                for (const auto label : step.transition->label().toList()) {
                    const auto type = static_cast<size_t>(label);
                    if (IsKeyword(type)) {
                        keywords.emplace(vocabulary.getSymbolicName(type));
                    } else {
                        others.emplace(DescribeToken(type));
                    }
                }
            }
        }
        others.erase("");
        return {token_index, {keywords.begin(), keywords.end()}, {others.begin(), others.end()}};
    }

private:
    //! Where each open rule returns to, innermost last.
    using Returns = std::vector<const atn::ATNState *>;
    using Place = std::pair<const atn::ATNState *, Returns>;

    //! A way to take one more token.
    struct Step {
        const atn::Transition *transition;
        Returns returns;
        std::optional<std::string_view> description;
    };

    void Expand(Place place, std::optional<std::string_view> description) {
        if (!visited.insert(place).second) {
            return;
        }
        auto &[state, returns] = place;
        if (state->getStateType() == atn::ATNStateType::RULE_STOP) {
            if (!returns.empty()) {
                Expand({returns.back(), {returns.begin(), returns.end() - 1}}, std::nullopt);
            }
            return;
        }
        for (const auto &transition : state->transitions) {
            if (const auto *call = dynamic_cast<const atn::RuleTransition *>(transition.get())) {
                auto deeper = returns;
                deeper.push_back(call->followState);
                Expand({call->target, std::move(deeper)}, description ? description : DescribeRule(call->ruleIndex));
            } else if (transition->isEpsilon()) {
                Expand({transition->target, returns}, description);
            } else {
                steps.push_back({transition.get(), returns, description});
            }
        }
    }

    const atn::ATN &network;
    const antlr4::dfa::Vocabulary &vocabulary;
    std::vector<Step> steps;
    std::set<Place> visited;
};

} // namespace

std::optional<Expectation> FindExpectation(const Outline &outline, Goal goal) {
    antlr4::ANTLRInputStream input(outline.Text());
    StokerLexer lexer(&input);
    antlr4::CommonTokenStream tokens(&lexer);
    const StokerParser parser(&tokens);
    Readings readings(parser, goal == Goal::STATEMENT ? StokerParser::RuleStatement : StokerParser::RuleScheduleOnly);
    for (size_t index = 0; index < outline.Tokens().size(); index++) {
        if (!readings.Advance(lexer.nextToken()->getType())) {
            return readings.Expected(index);
        }
    }
    return std::nullopt;
}

const std::vector<std::string> &Keywords() {
    static const auto KEYWORDS = [] {
        antlr4::ANTLRInputStream input;
        const StokerLexer lexer(&input);
        std::vector<std::string> keywords;
        for (size_t type = 1; IsKeyword(type); type++) {
            keywords.emplace_back(lexer.getVocabulary().getSymbolicName(type));
        }
        std::ranges::sort(keywords);
        return keywords;
    }();
    return KEYWORDS;
}

} // namespace stoker
