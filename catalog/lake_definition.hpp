#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! Where a lake's catalog is kept. It holds no credential.
struct LakePlace {
    //! A file on the machine `host`: its canonical path, and its path from the folder of a private store's file.
    std::string host;
    std::string path;
    std::string relative_path;

    //! A server. `system` is PostgreSQL's identifier, which outlasts a change of address.
    std::string system;
    std::string address;
    std::string database;

    std::string schema;

    bool operator==(const LakePlace &) const = default;
};

//! Which lake an id in the other definitions means. A copy of a lake has its lineage, and another place.
struct LakeDefinition {
    static constexpr std::string_view KIND = "lake";

    [[nodiscard]] std::string Key() const { return id; }
    bool operator==(const LakeDefinition &) const = default;

    std::string id;
    //! The UUIDs of its oldest schemas. Two lakes that share one have a common past.
    std::vector<std::string> lineage;
    LakePlace place;
};

std::string Describe(const LakeDefinition &lake);

void to_json(nlohmann::json &json, const LakeDefinition &lake);
void from_json(const nlohmann::json &json, LakeDefinition &lake);

} // namespace stoker
