#include "tools/golden/result_text.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace stoker::golden {
namespace {

using Line = std::vector<std::string>;

std::vector<Line> LinesOfRow(const Result::Row &row) {
    std::vector<Line> lines(1, Line(row.size()));
    for (size_t column = 0; column < row.size(); column++) {
        size_t index = 0;
        for (const char character : row[column].value_or("NULL")) {
            if (character != '\n') {
                lines[index][column] += character;
            } else if (++index == lines.size()) {
                lines.emplace_back(row.size());
            }
        }
    }
    return lines;
}

} // namespace

std::string AsTable(const Result &result) {
    std::vector<Line> lines{result.columns};
    for (const auto &row : result.rows) {
        std::ranges::move(LinesOfRow(row), std::back_inserter(lines));
    }
    Line rule(result.columns.size());
    for (const auto &line : lines) {
        for (size_t column = 0; column < line.size(); column++) {
            rule[column].resize(std::max(rule[column].size(), CountCharacters(line[column])), '-');
        }
    }
    lines.insert(lines.begin() + 1, rule);

    std::string text;
    for (auto &line : lines) {
        for (size_t column = 0; column < line.size(); column++) {
            line[column].append(rule[column].size() - CountCharacters(line[column]), ' ');
        }
        text += fmt::format("| {} |\n", fmt::join(line, " | "));
    }
    return text;
}

std::string AsLines(const Result &result) {
    const size_t width = std::ranges::max(result.columns | std::views::transform(CountCharacters));
    std::string text = result.rows.empty() ? "(no rows)\n" : "";
    for (const auto &row : result.rows) {
        text += text.empty() ? "" : "\n";
        for (size_t column = 0; column < row.size(); column++) {
            const auto value = row[column].value_or("NULL");
            text += fmt::format("{:>{}} ={}{}\n", result.columns[column], width, value.empty() ? "" : " ", value);
        }
    }
    return text;
}

} // namespace stoker::golden
