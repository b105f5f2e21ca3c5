#pragma once

#include "common/json.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace stoker {

//! Where a lake's catalog is kept. It holds no credential.
struct LakePlace {
    //! Of a file: its canonical path, and the machine, unless that is the one of a private store.
    std::string path;
    std::string host;
    //! The way there from the store, which still holds when both are moved or copied together: a path from the folder
    //! of the store's file, or "." for the store's own server.
    std::string from_store;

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
    UnknownFields unknown;
};

BOOST_DESCRIBE_STRUCT(LakePlace, (), (path, host, from_store, system, address, database, schema))
BOOST_DESCRIBE_STRUCT(LakeDefinition, (), (id, lineage, place, unknown))

inline std::string Describe(const LakeDefinition &lake) {
    return "lake " + lake.id;
}

} // namespace stoker
