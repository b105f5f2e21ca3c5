#pragma once

#include "parser/ast/warm_up.hpp"

namespace stoker::ast {

struct ShowPools {
    bool operator==(const ShowPools &) const = default;
};

struct ShowViews {
    bool operator==(const ShowViews &) const = default;
};

struct ShowTasks {
    bool operator==(const ShowTasks &) const = default;
};

struct ShowGroups {
    bool operator==(const ShowGroups &) const = default;
};

struct ShowWarmUpJobs {
    std::optional<JobId> id;
    bool operator==(const ShowWarmUpJobs &) const = default;
};

struct ShowLookupIndexes {
    bool operator==(const ShowLookupIndexes &) const = default;
};

//! The statements that are a query on a system table.
using ShowStatement = std::variant<ShowPools, ShowViews, ShowTasks, ShowGroups, ShowWarmUpJobs, ShowLookupIndexes>;

struct ShowCreateAll {
    bool operator==(const ShowCreateAll &) const = default;
};

} // namespace stoker::ast
