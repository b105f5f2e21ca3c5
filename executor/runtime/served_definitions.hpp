#pragma once

#include "catalog/catalog_snapshot.hpp"

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! On a statement's thread, before its changes are stored: what it defines is served with its session's connection
//! settings. Gives the changes with the digest of that session's endpoint.
std::vector<CatalogChange> ServeWithSession(duckdb::DatabaseInstance &database, const CatalogSnapshot &before,
                                            std::vector<CatalogChange> changes);

//! Lets go of the settings that served the definitions which have gone.
void ForgetDropped(duckdb::DatabaseInstance &database, const CatalogSnapshot &before, const CatalogSnapshot &after);

} // namespace stoker
