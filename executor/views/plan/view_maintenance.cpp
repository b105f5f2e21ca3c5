#include "executor/views/plan/view_maintenance.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/incremental/plan_text.hpp"
#include "executor/views/incremental/unmaintainable.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {
namespace {

TableRef NameOf(const duckdb::TableCatalogEntry &entry, const ViewDefinition &view, const ViewPlan &plan) {
    const auto found =
        std::ranges::find_if(plan.bound.sources, [&](const TableRef &source) { return IsEntryOf(entry, source); });
    if (found == plan.bound.sources.end()) {
        throw incremental::Unmaintainable("Stoker cannot see changes to " + entry.name);
    }
    if (*found == view.Storage()) {
        throw incremental::Unmaintainable("it reads the table that it writes");
    }
    return *found;
}

//! Without them a version and the rows that are read can be of two snapshots, and the difference would stay.
void RequireTransactions(duckdb::ClientContext &context, const TableRef &table) {
    if (table.IsInLake() && !LakeTransaction(context, table.database).Metadata().HasTransactions()) {
        throw incremental::Unmaintainable(
            fmt::format("the catalog of {} has no transactions", QuoteNameIfNeeded(table.database)));
    }
}

} // namespace

ViewMaintenance PlanViewMaintenance(BackgroundConnection &connection, const ViewDefinition &view,
                                    const ViewPlan &plan) {
    const auto target = view.target ? LookUpTable(connection, *view.target) : std::nullopt;
    ViewMaintenance maintenance{.is_patchable = !view.target || (target && target->columns == plan.bound.columns)};
    std::optional<std::string> obstacle;
    connection.WithContext([&](duckdb::ClientContext &context) {
        // If it left this call, it would abort the transaction that must then refresh in full.
        try {
            RequireTransactions(context, view.Storage());
            for (const auto &source : plan.bound.sources) {
                RequireTransactions(context, source);
            }
            maintenance.plan = incremental::PlanMaintenance(context, plan.select, maintenance.is_patchable);
        } catch (const incremental::Unmaintainable &error) {
            obstacle = error.what();
        }
    });
    if (obstacle) {
        throw incremental::Unmaintainable(*obstacle);
    }
    for (const auto *table : maintenance.plan.tables) {
        maintenance.tables.push_back(NameOf(*table, view, plan));
    }
    return maintenance;
}

MaintenanceRules DescribeMaintenance(BackgroundConnection &connection, const ViewDefinition &view,
                                     const ViewPlan &plan) {
    try {
        const Transaction transaction(connection);
        return {.lines = incremental::DescribeRules(PlanViewMaintenance(connection, view, plan).plan.root)};
    } catch (const std::exception &error) {
        if (IsInterrupt(error)) {
            throw;
        }
        return {ErrorText(error)};
    }
}

} // namespace stoker
