#pragma once

#include "executor/lookup/planner/join_conditions.hpp"
#include "executor/lookup/planner/key_values.hpp"
#include "executor/lookup/planner/lookup_scan.hpp"
#include "executor/lookup/row_locator.hpp"

namespace stoker {

//! A scan of a table that has lookup indexes, with what is known of the rows that the plan wants from it.
class IndexedScan {
public:
    //! An index that the table, as it now is, can have.
    struct Candidate {
        std::shared_ptr<LookupIndex> index;
        IndexColumns columns;
    };

    //! `parent` is the operator over the scan, or null.
    IndexedScan(duckdb::ClientContext &context, duckdb::LogicalGet &scan, const duckdb::LogicalOperator *parent,
                std::shared_ptr<LookupService> lookups);

    //! The values that the conditions on the scan list for that column of the table.
    [[nodiscard]] std::optional<Values> ValuesOf(duckdb::column_t column) const;
    //! The table's column behind a binding of the scan.
    [[nodiscard]] std::optional<duckdb::column_t> ColumnOf(duckdb::ColumnBinding binding) const;

    //! The index at the scan's snapshot, or null. Unless the plan `is_only_explained`, it asks for what is missing.
    [[nodiscard]] LookupIndex::Version ReadyVersion(const Candidate &candidate, bool is_only_explained) const;
    //! The operator to put over the scan. The session pins the version until the statement ends.
    [[nodiscard]] duckdb::unique_ptr<LogicalLookupScan> MakeLookup(std::string name, const Candidate &candidate,
                                                                   LookupIndex::Version version,
                                                                   std::shared_ptr<WantedKeys> wanted) const;

    duckdb::LogicalGet &scan;
    //! Empty if the scan gives something that lookup files do not hold, such as a row's file.
    std::vector<Candidate> candidates;

private:
    duckdb::ClientContext &context;
    duckdb::TableCatalogEntry &table;
    const std::shared_ptr<LookupService> lookups;
    Expressions table_filters;
    std::vector<const duckdb::Expression *> conditions;
};

//! Past this many keys, or rows that have them, scanning a table of that size is cheaper.
size_t MaxLookedUpRows(uint64_t table_rows);

} // namespace stoker
