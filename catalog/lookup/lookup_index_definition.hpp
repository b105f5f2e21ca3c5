#pragma once

#include "catalog/table_ref.hpp"
#include "common/json.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! Whose rows are kept: those of the data files that probes hit, or of all.
enum class LookupCacheMode { AUTO, FULL };
BOOST_DESCRIBE_ENUM(LookupCacheMode, AUTO, FULL)

std::string_view ToString(LookupCacheMode mode);

//! An index's options. A join has them too, as its hint amends them.
struct LookupOptions {
    LookupCacheMode cache = LookupCacheMode::AUTO;
    bool async = false;
    Duration max_staleness = std::chrono::minutes(1);
    uint64_t max_disk_bytes = uint64_t{10} << 30;
    uint64_t max_memory_bytes = uint64_t{256} << 20;

    bool operator==(const LookupOptions &) const = default;
};

//! A way into whichever lake table has this name. The one without a name of its own also declares the table's key.
struct LookupIndexDefinition {
    static constexpr std::string_view KIND = "lookup_index";

    //! The table's key, and then the name if there is one. So a table's indexes sort together.
    [[nodiscard]] std::string Key() const;
    //! Such as "lookup index by_email on lake.main.users".
    [[nodiscard]] std::string Title() const;
    //! The key's columns, as they would be typed between brackets.
    [[nodiscard]] std::string KeySql() const;

    //! Leaves out `endpoint_digest`, which is no part of what the user defined.
    bool operator==(const LookupIndexDefinition &other) const;

    TableRef table;
    std::vector<std::string> key_columns;
    LookupOptions options;
    //! Empty for the index that FOR SYSTEM_TIME AS OF uses.
    std::string name;
    //! The column whose greatest value picks the row of a key.
    std::optional<std::string> sequence_field;
    //! The key of the group whose processes build it ahead of time. Without one, all processes do.
    std::optional<std::string> compute_group;
    //! Of the s3_endpoint that the creating session had set for itself, so that its work never asks another host.
    std::optional<uint64_t> endpoint_digest;
    UnknownFields unknown;
};

std::string Describe(const LookupIndexDefinition &index);

void MapJson(JsonFields &fields, LookupIndexDefinition &index);

} // namespace stoker
