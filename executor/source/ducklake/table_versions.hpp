#pragma once

#include "catalog/table_ref.hpp"
#include "executor/source/model/version.hpp"

#include <vector>

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! Source::VersionsIn for the tables of one lake, in two queries of the transaction's own metadata.
ReadSet ReadTableVersions(duckdb::ClientContext &context, const std::vector<TableRef> &tables);

} // namespace stoker
