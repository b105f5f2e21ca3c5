#pragma once

#include "executor/views/incremental/relation.hpp"

namespace stoker::incremental {

//! A hash of the plan's operators, which is the same in every process.
std::string Fingerprint(const Relation &root);

//! For EXPLAIN: a line for each operator with its rule, indented under its reader.
std::vector<std::string> DescribeRules(const Relation &root);

} // namespace stoker::incremental
