#include "executor/host/compat/sqlite_scans.hpp"

#include "executor/host/session.hpp"

#include <duckdb/common/types/value.hpp>

namespace stoker {

void ScanSqliteInTransaction(duckdb::ClientContext &context) {
    SetSessionValue(context, "sqlite_disable_multithreaded_scans", duckdb::Value::BOOLEAN(true));
}

} // namespace stoker
