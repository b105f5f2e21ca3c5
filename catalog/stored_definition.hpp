#pragma once

#include "catalog/catalog_snapshot.hpp"

#include <optional>
#include <string>

namespace stoker {

//! A change as the store holds it.
struct StoredDefinition {
    std::string kind;
    std::string key;
    //! JSON, or nothing for an erased definition.
    std::optional<std::string> body;
};

StoredDefinition Encode(const CatalogChange &change);
//! Throws, naming the definition, if it cannot be read.
CatalogChange Decode(const StoredDefinition &stored);

} // namespace stoker
