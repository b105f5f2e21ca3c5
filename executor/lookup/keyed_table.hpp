#pragma once

#include "analyzer/lookup/lookup_steps.hpp"
#include "executor/lookup/lookup_services.hpp"

namespace stoker {

struct StatementContext;

//! Creates the table whose index has just been stored. The store and the lake cannot commit together, so afterwards it
//! makes the index agree with what happened, also where other statements raced for the same name.
void CreateKeyedTable(const CreateIndexedTable &step, const LookupServices &services, StatementContext &statement);

} // namespace stoker
