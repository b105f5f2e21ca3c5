#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stoker {

struct ResultColumn {
    std::string name;
    //! A plain DuckDB type, such as VARCHAR or BIGINT.
    std::string type;
};

//! Each value is text that casts to its column's type, or nothing for NULL.
using ResultRow = std::vector<std::optional<std::string>>;

} // namespace stoker
