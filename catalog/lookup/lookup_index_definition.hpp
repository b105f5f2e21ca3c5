#pragma once

#include "catalog/table_ref.hpp"
#include "common/time.hpp"

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! Whose rows are kept: those of the data files that probes hit, or of all.
enum class LookupCacheMode { AUTO, FULL };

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

//! Declares the key of whichever lake table has this name.
struct LookupIndexDefinition {
    static constexpr std::string_view KIND = "lookup_index";

    [[nodiscard]] std::string Key() const { return table.Key(); }
    //! The key's columns, as they would be typed between brackets.
    [[nodiscard]] std::string KeySql() const;

    bool operator==(const LookupIndexDefinition &) const = default;

    TableRef table;
    std::vector<std::string> key_columns;
    LookupOptions options;
};

std::string Describe(const LookupIndexDefinition &index);

void to_json(nlohmann::json &json, const LookupIndexDefinition &index);
void from_json(const nlohmann::json &json, LookupIndexDefinition &index);

} // namespace stoker
