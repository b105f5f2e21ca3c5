#pragma once

#include "common/log.hpp"
#include "executor/cluster/cluster.hpp"

#include <fmt/format.h>

namespace stoker {

//! Another release may have written a report in another shape. If `read` throws, that report is logged and skipped,
//! so that it hides no other. `read` should change nothing until it has read all that it needs.
inline void ReadReport(const NodeReport &report, const std::function<void(const NodeReport &)> &read) {
    try {
        read(report);
    } catch (const std::exception &error) {
        LogFailure(fmt::format("skipped an unreadable report of node {}", report.node), error);
    }
}

inline void ForEachReport(const std::vector<NodeReport> &reports, const std::function<void(const NodeReport &)> &read) {
    for (const auto &report : reports) {
        ReadReport(report, read);
    }
}

} // namespace stoker
