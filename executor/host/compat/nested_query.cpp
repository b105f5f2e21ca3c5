#include "executor/host/compat/nested_query.hpp"

#include <duckdb/parser/parser.hpp>

namespace stoker {

// An explicit instantiation may name private members, and the compiler checks them against DuckDB's header.
duckdb::unique_ptr<duckdb::QueryResult> RunWhileLocked(duckdb::ClientContext &context, const std::string &sql,
                                                       duckdb::unique_ptr<duckdb::SQLStatement> statement);

template <auto RUN>
struct StatementAccess {
    friend duckdb::unique_ptr<duckdb::QueryResult> RunWhileLocked(duckdb::ClientContext &context,
                                                                  const std::string &sql,
                                                                  duckdb::unique_ptr<duckdb::SQLStatement> statement) {
        // The lock is only a proof that DuckDB hands on. The hook's caller holds the real one.
        std::mutex unshared;
        duckdb::ClientContextLock proof(unshared);
        duckdb::PendingQueryParameters parameters;
        parameters.query_parameters.output_type = duckdb::QueryResultOutputType::FORCE_MATERIALIZED;
        return (context.*RUN)(proof, sql, std::move(statement), parameters, false);
    }
};
template struct StatementAccess<&duckdb::ClientContext::RunStatementInternal>;

duckdb::unique_ptr<duckdb::MaterializedQueryResult> QueryFromHook(duckdb::ClientContext &context,
                                                                  const std::string &sql) {
    duckdb::Parser parser;
    parser.ParseQuery(sql);
    auto result = RunWhileLocked(context, sql, std::move(parser.statements.at(0)));
    if (result->HasError()) {
        result->ThrowError();
    }
    return duckdb::unique_ptr_cast<duckdb::QueryResult, duckdb::MaterializedQueryResult>(std::move(result));
}

} // namespace stoker
