#include "catalog/warmup/table_filter.hpp"

#include "catalog/warmup/pattern_set.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <nlohmann/json.hpp>

namespace stoker {
namespace {

//! About a second's work. Only thousands of rules that share their literal ends come near it.
constexpr uint64_t MAX_COVERING_STEPS = 200'000'000;

std::vector<std::string> Texts(const std::vector<TablePattern> &patterns) {
    std::vector<std::string> texts;
    texts.reserve(patterns.size());
    for (const auto &pattern : patterns) {
        texts.push_back(pattern.ToString());
    }
    return texts;
}

std::vector<TablePattern> ParseAll(const std::vector<std::string> &texts) {
    std::vector<TablePattern> patterns;
    patterns.reserve(texts.size());
    for (const auto &text : texts) {
        patterns.push_back(TablePattern::Parse(text));
    }
    return patterns;
}

} // namespace

struct TableFilter::Rules {
    PatternSet includes;
    PatternSet excludes;
    std::string text;
};

TableFilter::TableFilter() : TableFilter({}, {}) {}

TableFilter::TableFilter(std::vector<TablePattern> includes, std::vector<TablePattern> excludes) {
    Rules made{PatternSet(std::move(includes)), PatternSet(std::move(excludes))};
    nlohmann::ordered_json json{{"include", Texts(made.includes.Patterns())}};
    if (!made.excludes.Patterns().empty()) {
        json["exclude"] = Texts(made.excludes.Patterns());
    }
    made.text = json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
    rules = std::make_shared<const Rules>(std::move(made));
}

TableFilter TableFilter::Canonical(std::vector<TablePattern> includes, std::vector<TablePattern> excludes) {
    const PatternSet all_includes(std::move(includes));
    const PatternSet all_excludes(std::move(excludes));
    uint64_t steps = 0;
    // Covering is a partial order, so what is left does not depend on which rule goes first.
    const auto uncovered = [&](const PatternSet &kind) {
        std::vector<TablePattern> kept;
        for (const auto &pattern : kind.Patterns()) {
            if (!all_excludes.Covers(pattern, steps) && (&kind == &all_excludes || !kind.Covers(pattern, steps))) {
                kept.push_back(pattern);
            }
            if (steps > MAX_COVERING_STEPS) {
                throw SqlError("these rules would take too long to compare. Use fewer patterns that both start and "
                               "end with a wildcard, or divide them among several jobs");
            }
        }
        return kept;
    };
    return {uncovered(all_includes), uncovered(all_excludes)};
}

bool TableFilter::Matches(std::string_view lake, std::string_view schema, std::string_view table) const {
    const std::string folded_lake = FoldCase(lake);
    const std::string folded_schema = FoldCase(schema);
    const std::string folded_table = FoldCase(table);
    return rules->includes.Matches(folded_lake, folded_schema, folded_table) &&
           !rules->excludes.Matches(folded_lake, folded_schema, folded_table);
}

const std::vector<TablePattern> &TableFilter::Includes() const {
    return rules->includes.Patterns();
}

const std::vector<TablePattern> &TableFilter::Excludes() const {
    return rules->excludes.Patterns();
}

const std::string &TableFilter::ToString() const {
    return rules->text;
}

bool TableFilter::operator==(const TableFilter &other) const {
    return rules == other.rules || rules->text == other.rules->text;
}

void to_json(nlohmann::json &json, const TableFilter &filter) {
    json = {{"include", Texts(filter.Includes())}, {"exclude", Texts(filter.Excludes())}};
}

void from_json(const nlohmann::json &json, TableFilter &filter) {
    filter = TableFilter(ParseAll(json.at("include").get<std::vector<std::string>>()),
                         ParseAll(json.at("exclude").get<std::vector<std::string>>()));
}

} // namespace stoker
