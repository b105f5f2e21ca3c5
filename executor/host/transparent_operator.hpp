#pragma once

#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace stoker {

//! Has the columns of its one child. It enters a plan after DuckDB's optimizers, so nothing needs to copy it.
class TransparentOperator : public duckdb::LogicalExtensionOperator {
public:
    //! Takes the place of the operator in `place`, which becomes its child.
    static void Insert(duckdb::unique_ptr<TransparentOperator> parent, duckdb::unique_ptr<LogicalOperator> &place) {
        if (place->has_estimated_cardinality) {
            parent->SetEstimatedCardinality(place->estimated_cardinality);
        }
        parent->children.push_back(std::move(place));
        place = std::move(parent);
    }

    duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }
    [[nodiscard]] bool SupportSerialization() const override { return false; }
    [[nodiscard]] std::string GetExtensionName() const override { return "stoker"; }

protected:
    void ResolveTypes() override { types = children[0]->types; }
};

} // namespace stoker
