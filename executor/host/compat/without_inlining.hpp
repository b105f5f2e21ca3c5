#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! While this lives, the session writes rows to a lake in files, and not in the lake's catalog.
//!
//! A view's rows would pile up there, and on PostgreSQL DuckLake cannot read some inlined values back. The session
//! setting is not enough: a lake's own limit beats it, and a table's option cannot be set as the table is created.
//! So this also takes DuckLake's inlining operator out of each physical plan.
class WithoutInlining {
public:
    explicit WithoutInlining(duckdb::ClientContext &context);
    WithoutInlining(const WithoutInlining &) = delete;
    WithoutInlining &operator=(const WithoutInlining &) = delete;
    ~WithoutInlining();

private:
    duckdb::ClientContext &context;
};

} // namespace stoker
