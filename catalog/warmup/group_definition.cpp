#include "catalog/warmup/group_definition.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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

void to_json(nlohmann::json &json, const GroupDefinition &group) {
    json = {{"name", group.name}};
    if (group.members) {
        json["active"] = group.members->active;
        json["standby"] = group.members->standby;
    } else {
        json["cache_size_bytes"] = group.cache_size_bytes;
    }
}

void from_json(const nlohmann::json &json, GroupDefinition &group) {
    group = {.name = json.at("name").get<std::string>()};
    if (json.contains("active")) {
        group.members = {json.at("active").get<std::string>(), json.at("standby").get<std::string>()};
    } else {
        json.at("cache_size_bytes").get_to(group.cache_size_bytes);
    }
}

} // namespace stoker
