#pragma once

#include "executor/host/transparent_operator.hpp"
#include "executor/lookup/planner/wanted_keys.hpp"

namespace stoker {

class LookupService;
struct ProbeSource;

//! What a LogicalLookupScan hands to its physical operator.
struct LookupScanPlan {
    std::string name;
    duckdb::InsertionOrderPreservingMap<std::string> description;
    //! The session pins it for the statement. Once it has expired, the table is scanned.
    std::weak_ptr<const ProbeSource> source;
    std::weak_ptr<LookupService> service;
    std::shared_ptr<WantedKeys> wanted;
    //! The filters that DuckDB has given to the scan, over the scan's columns by position. Null if there are none.
    duckdb::unique_ptr<duckdb::Expression> filter;
};

//! Stands over a scan of a table, and gives only those of the scan's rows that have a wanted key, from a lookup index.
//!
//! The rest of the plan stays, and drops the other rows anyway. So where the index cannot serve when the scan is about
//! to start, for whatever reason, this runs the scan and the result is the same.
class LogicalLookupScan final : public TransparentOperator {
public:
    duckdb::PhysicalOperator &CreatePlan(duckdb::ClientContext &context,
                                         duckdb::PhysicalPlanGenerator &planner) override;
    [[nodiscard]] std::string GetName() const override { return plan.name; }
    [[nodiscard]] duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override {
        return plan.description;
    }

    LookupScanPlan plan;
};

} // namespace stoker
