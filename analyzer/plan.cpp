#include "analyzer/plan.hpp"

#include "common/overloaded.hpp"
#include "common/sql_text.hpp"

#include <fmt/ranges.h>

namespace stoker {

namespace {

std::string DescribeRow(const ResultRow &row) {
    std::vector<std::string> values;
    for (const auto &value : row) {
        values.push_back(value.value_or("NULL"));
    }
    return fmt::format("return {}", fmt::join(values, ", "));
}

} // namespace

std::vector<CatalogChange> Plan::Changes() const {
    std::vector<CatalogChange> changes;
    for (const auto &step : steps) {
        if (const auto *change = std::get_if<CatalogChange>(&step)) {
            changes.push_back(*change);
        }
    }
    return changes;
}

std::vector<std::string> Plan::Lines() const {
    const Overloaded describe{[](const Note &note) { return note.text; },
                              [](const UseGroup &use) { return "use compute group " + QuoteNameIfNeeded(use.name); },
                              [](const ReturnRow &result) { return DescribeRow(result.row); },
                              [](const auto &step) { return Describe(step); }};
    std::vector<std::string> lines;
    lines.reserve(steps.size());
    for (const auto &step : steps) {
        lines.push_back(std::visit(describe, step));
    }
    return lines.empty() ? std::vector<std::string>{"do nothing"} : lines;
}

} // namespace stoker
