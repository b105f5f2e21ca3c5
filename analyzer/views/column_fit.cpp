#include "analyzer/views/column_fit.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {

std::string DescribeMisfit(const std::vector<ColumnInfo> &stored, const std::vector<ColumnInfo> &wanted) {
    const auto [left, right] = std::ranges::mismatch(stored, wanted);
    const auto describe = [](auto column, auto end) {
        return column == end ? "no column" : fmt::format("column {} {}", QuoteName(column->name), column->type);
    };
    return fmt::format("the query now gives {} where the view has {}", describe(right, wanted.end()),
                       describe(left, stored.end()));
}

std::optional<size_t> FindMisplacedColumn(const std::vector<ViewColumn> &list, const std::vector<std::string> &query) {
    for (size_t place = 0; place < std::min(list.size(), query.size()); place++) {
        const auto is_it = [&](const std::string &name) { return EqualsIgnoringCase(name, list[place].name); };
        if (!is_it(query[place]) && std::ranges::any_of(query, is_it)) {
            return place;
        }
    }
    return std::nullopt;
}

} // namespace stoker
