#include "catalog/warmup/group_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>

namespace stoker {

std::string GroupDefinition::Key() const {
    return FoldCase(name);
}

std::string GroupDefinition::ActiveKey() const {
    return members ? members->active : Key();
}

std::vector<GroupDefinition> BuiltInGroups() {
    return {{.name = std::string(DEFAULT_GROUP)}};
}

std::string OptionsSql(const GroupDefinition &group) {
    if (group.members) {
        return fmt::format("ACTIVE = {}, STANDBY = {}", QuoteNameIfNeeded(group.members->active),
                           QuoteNameIfNeeded(group.members->standby));
    }
    return fmt::format("CACHE_SIZE = {}", QuoteString(FormatSize(group.cache_size_bytes)));
}

std::string Describe(const GroupDefinition &group) {
    return fmt::format("{}compute group {} with {}", group.IsVirtual() ? "virtual " : "", QuoteNameIfNeeded(group.name),
                       OptionsSql(group));
}

void MapJson(JsonFields &fields, GroupDefinition &group) {
    auto active = group.members ? std::optional(group.members->active) : std::nullopt;
    auto standby = group.members ? std::optional(group.members->standby) : std::nullopt;
    fields.Required("name", group.name);
    fields("active", active);
    fields("standby", standby);
    if (!active) {
        fields.Required("cache_size_bytes", group.cache_size_bytes);
    } else if (fields.IsReading()) {
        group.members = {*active, standby.value()};
    }
    fields.KeepUnknown(group.unknown);
}

} // namespace stoker
