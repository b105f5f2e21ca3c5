#pragma once

#include <span>
#include <string_view>

namespace stoker::shell {

struct HelpTopic {
    std::string_view name;
    std::string_view title;
    std::string_view examples;
};

//! An example of each of our statements. A test runs them all, in order.
std::span<const HelpTopic> HelpTopics();

} // namespace stoker::shell
