#pragma once

#include "common/json.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

inline constexpr std::string_view DEFAULT_GROUP = "default";
inline constexpr uint64_t DEFAULT_CACHE_SIZE_BYTES = uint64_t{10} << 30U;

//! The keys of two groups that are not virtual.
struct GroupMembers {
    std::string active;
    std::string standby;

    [[nodiscard]] bool Has(std::string_view key) const { return key == active || key == standby; }
    bool operator==(const GroupMembers &) const = default;
};

//! A name for sessions that share a disk cache. A virtual group has members instead of a cache.
struct GroupDefinition {
    static constexpr std::string_view KIND = "group";

    [[nodiscard]] std::string Key() const;
    [[nodiscard]] bool IsVirtual() const { return members.has_value(); }
    //! The key of the group that its sessions work in: its own, or its active member's.
    [[nodiscard]] std::string ActiveKey() const;
    bool operator==(const GroupDefinition &) const = default;

    std::string name;
    uint64_t cache_size_bytes = DEFAULT_CACHE_SIZE_BYTES;
    std::optional<GroupMembers> members;
    UnknownFields unknown;
};

std::vector<GroupDefinition> BuiltInGroups();

//! `CACHE_SIZE = '10 GiB'` or `ACTIVE = a, STANDBY = b`.
std::string OptionsSql(const GroupDefinition &group);
std::string Describe(const GroupDefinition &group);

void MapJson(JsonFields &fields, GroupDefinition &group);

} // namespace stoker
