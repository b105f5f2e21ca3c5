#pragma once

#include "catalog/table_ref.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace stoker {

struct WaitForJobs {
    //! Every live job, if absent.
    std::optional<int64_t> id;
};

struct WarmSelection {
    //! The key of a group that is not virtual.
    std::string group;
    TableRef table;
    std::string query;
};

struct DropCachedFiles {
    //! The key of a group that is not virtual.
    std::string group;
    //! Every file, if absent.
    std::optional<TableRef> table;
};

using WarmUpStep = std::variant<WaitForJobs, WarmSelection, DropCachedFiles>;

std::string Describe(const WarmUpStep &step);

} // namespace stoker
