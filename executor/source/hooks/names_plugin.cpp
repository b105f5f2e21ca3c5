#include "executor/source/hooks/names_plugin.hpp"

#include "executor/host/planner_passes.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/folder/folder_tables.hpp"
#include "executor/source/hooks/names_tables.hpp"
#include "executor/source/lake_feed.hpp"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace stoker {

namespace {

//! A read that began before DETACH keeps the lake's catalog file open, and DuckDB would refuse to attach it again.
void ReleaseDetachedLakes(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    if (statement.plan->type == duckdb::LogicalOperatorType::LOGICAL_ATTACH) {
        if (const auto runtime = FindRuntime(*input.context.db)) {
            runtime->Services().feed.AwaitDetached();
        }
    }
}

} // namespace

void RegisterNames(duckdb::ExtensionLoader &loader) {
    RegisterPass(loader.GetDatabaseInstance(), PostBindPass::RELEASE_DETACHED_LAKES, ReleaseDetachedLakes);
    RegisterPass(
        loader.GetDatabaseInstance(), PostBindPass::READ_PINNED_FILES,
        [](auto &input, duckdb::BoundStatement &statement) { ReadPinnedFiles(input.context, *statement.plan); });
    RegisterNamesTables(loader);
}

} // namespace stoker
