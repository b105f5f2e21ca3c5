#pragma once

#include "catalog/stored_definition.hpp"

#include <cstdint>
#include <optional>
#include <vector>

// The layout of the store's two tables in each format: how they are made, read and raised to the newest.
namespace stoker {

class StoreSession;

//! Raise it, with a migration, whenever an earlier release could misread what this one stores.
inline constexpr int64_t STORE_FORMAT = 2;

inline constexpr const char *VERSION_TABLE = "store_version";
inline constexpr const char *DEFINITIONS_TABLE = "definitions";

struct VersionRow {
    int64_t format = 0;
    uint64_t version = 0;
    //! Format 1 has none.
    std::optional<int64_t> digest;
};

//! Throws if the store is of a newer format.
VersionRow ReadVersionRow(StoreSession &session);
//! The rows that later versions wrote, those of erased definitions included.
std::vector<StoredDefinition> ReadDefinitionsAfter(StoreSession &session, uint64_t version);

//! These two are each one transaction, and any number of processes may race to run them.
void EnsureStoreTables(StoreSession &session);
void MigrateStore(StoreSession &session);

} // namespace stoker
