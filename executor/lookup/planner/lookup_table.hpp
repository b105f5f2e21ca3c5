#pragma once

#include "catalog/lookup/lookup_index_definition.hpp"
#include "parser/ast/common.hpp"

#include <duckdb/function/scalar_function.hpp>
#include <duckdb/function/table_function.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include <optional>

namespace stoker {

class LookupIndex;
class LookupService;

//! Binds a call of LOOKUP_FUNCTION to the plain SQL that defines it: the newest row of each key. So a join that is
//! never rewritten still gives the right rows. Throws SqlError if the table has no index, or the call is wrong.
duckdb::unique_ptr<duckdb::TableRef> BindLookupTable(duckdb::ClientContext &context,
                                                     duckdb::TableFunctionBindInput &input, LookupService &lookups);

//! The filter of that SQL. Its further arguments carry the call's time and hint to the optimizer.
duckdb::ScalarFunction NewestRowFunction();

//! That SQL, as it is found in a plan which has not been optimized.
struct LookupTable {
    static std::optional<LookupTable> Match(duckdb::LogicalOperator &root);

    //! Has EXPLAIN say why this is read by an ordinary join.
    void Decline(const std::string &reason) const;

    //! Gives the table's columns, in order.
    duckdb::LogicalProjection &projection;
    duckdb::Expression &filter;
    duckdb::LogicalGet &scan;
    //! The column after AS OF, if the time is one.
    std::optional<duckdb::ColumnBinding> time_column;
    std::vector<ast::Option> hint;
};

//! The unnamed one comes first.
std::vector<std::shared_ptr<LookupIndex>> IndexesOn(duckdb::TableCatalogEntry &table, LookupService &lookups);
//! The unnamed index. Throws SqlError, with the statement to run, if there is none.
std::shared_ptr<LookupIndex> RequireIndex(duckdb::TableCatalogEntry &table, LookupService &lookups);

} // namespace stoker
