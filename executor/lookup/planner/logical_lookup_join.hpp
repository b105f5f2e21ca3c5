#pragma once

#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace stoker {

//! Adds the columns of a lookup table to each row of its one child. Its expressions are the key, in the index's order
//! and types, then the further conditions of a left join.
class LogicalLookupJoin final : public duckdb::LogicalExtensionOperator {
public:
    //! Null for any other operator.
    static LogicalLookupJoin *From(duckdb::LogicalOperator &other);
    //! Reads the operator back, which DuckDB needs in order to copy a plan.
    static duckdb::shared_ptr<duckdb::OperatorExtension> Reader();

    duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override;
    void ResolveColumnBindings(duckdb::ColumnBindingResolver &resolver,
                               duckdb::vector<duckdb::ColumnBinding> &bindings) override;
    duckdb::PhysicalOperator &CreatePlan(duckdb::ClientContext &context,
                                         duckdb::PhysicalPlanGenerator &planner) override;
    void Serialize(duckdb::Serializer &serializer) const override;
    [[nodiscard]] std::string GetExtensionName() const override;
    [[nodiscard]] std::string GetName() const override;
    [[nodiscard]] duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override;

    //! The table's columns are bound under this.
    duckdb::idx_t table_index = 0;
    duckdb::vector<duckdb::LogicalType> table_types;
    bool is_left = false;
    //! Its place in LookupSession::sources.
    duckdb::idx_t source = 0;
    //! For EXPLAIN.
    duckdb::InsertionOrderPreservingMap<std::string> description;
    duckdb::idx_t key_width = 0;
    //! The table's columns that nothing reads. They are left NULL.
    duckdb::unordered_set<duckdb::idx_t> unused_columns;

protected:
    void ResolveTypes() override;
};

} // namespace stoker
