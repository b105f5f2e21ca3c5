#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! The same rows, from a plan that reads, computes and stores no column that nothing needs.
Relation PruneColumns(const Relation &root);

} // namespace stoker::incremental
