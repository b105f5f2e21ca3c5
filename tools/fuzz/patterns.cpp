#include "catalog/warmup/table_filter.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "parser/escapes.hpp"
#include "tools/fuzz/check.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace stoker::fuzz {
namespace {

using Parts = std::vector<std::string>;
using Patterns = std::vector<TablePattern>;

Parts Split(std::string_view text, const char *separator) {
    Parts parts;
    boost::split(parts, text, boost::is_any_of(separator));
    return parts;
}

bool AnyMatches(const Patterns &patterns, const Parts &name) {
    return std::ranges::any_of(patterns, [&](const TablePattern &pattern) {
        return pattern.lake.Matches(name[0]) && pattern.schema.Matches(name[1]) && pattern.table.Matches(name[2]);
    });
}

//! Each line is `+pattern` or `-pattern`. Without its sign, it also serves as a name to try.
void CheckFilter(std::string_view text) {
    Patterns includes;
    Patterns excludes;
    std::vector<Parts> names;
    for (const auto &line : Split(text, "\n")) {
        const auto rule = std::string_view(line).substr(line.empty() ? 0 : 1);
        if (line.starts_with('+') || line.starts_with('-')) {
            (line.starts_with('+') ? includes : excludes).push_back(TablePattern::Parse(rule));
        }
        auto &name = names.emplace_back(Split(FoldCase(rule), "."));
        name.insert(name.begin(), 3 - std::min<size_t>(3, name.size()), "lake");
    }
    const auto filter = TableFilter::Canonical(includes, excludes);
    for (const auto &name : names) {
        Check(filter.Matches(name[0], name[1], name[2]) == (AnyMatches(includes, name) && !AnyMatches(excludes, name)),
              "the canonical form matches what the rules match");
    }
    Check(TableFilter::Canonical(filter.Includes(), filter.Excludes()) == filter, "the canonical form is final");
    Check(TableFilter::Canonical({includes.rbegin(), includes.rend()}, {excludes.rbegin(), excludes.rend()}) == filter,
          "the order of rules does not matter");
    Check(nlohmann::json(filter).get<TableFilter>() == filter, "a stored filter reads back the same");
}

} // namespace
} // namespace stoker::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Inputs that the parser or the analyzer would refuse stay out of the corpus.
    constexpr int REFUSED = -1;
    const auto text = stoker::fuzz::AsText(data, size);
    if (stoker::FindInvalidCharacter(text)) {
        return REFUSED;
    }
    try {
        stoker::fuzz::CheckFilter(text);
    } catch (const stoker::SqlError &) {
        return REFUSED;
    }
    return 0;
}
