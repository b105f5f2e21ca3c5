#include "catalog/lake_definition.hpp"

#include <nlohmann/json.hpp>

namespace stoker {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LakePlace, host, path, relative_path, system, address, database, schema)

std::string Describe(const LakeDefinition &lake) {
    return "lake " + lake.id;
}

void to_json(nlohmann::json &json, const LakeDefinition &lake) {
    json = {{"id", lake.id}, {"lineage", lake.lineage}, {"place", lake.place}};
}

void from_json(const nlohmann::json &json, LakeDefinition &lake) {
    json.at("id").get_to(lake.id);
    json.at("lineage").get_to(lake.lineage);
    json.at("place").get_to(lake.place);
}

} // namespace stoker
