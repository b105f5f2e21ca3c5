#include "executor/source/ducklake/commit_label.hpp"

#include "common/sql_text.hpp"

#include <nlohmann/json.hpp>

namespace stoker {

namespace {

constexpr auto GROUP_KEY = "stoker_compute_group";

} // namespace

std::string CommitLabel(std::string_view group) {
    return nlohmann::json{{GROUP_KEY, group}}.dump();
}

std::string GroupOfCommit(std::string_view extra_info) {
    if (extra_info.find(GROUP_KEY) != std::string_view::npos) {
        const auto label = nlohmann::json::parse(extra_info, nullptr, /*allow_exceptions=*/false);
        if (const auto group = label.find(GROUP_KEY); group != label.end() && group->is_string()) {
            return FoldCase(group->get<std::string>());
        }
    }
    return "default";
}

} // namespace stoker
