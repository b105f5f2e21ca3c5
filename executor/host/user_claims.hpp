#pragma once

#include <optional>
#include <string>

namespace duckdb {
class ClientContext;
class LogicalOperator;
struct StatementProperties;
} // namespace duckdb

// Which of a user's statements claim a database, and for how long:
//
//     CHECKPOINT, DETACH, ATTACH OR REPLACE, a rename      from binding to the end of the statement
//     lake maintenance                                     from before binding to the end of the transaction
//     a transaction on a lake whose catalog is in SQLite   from its first use of the lake to its end
namespace stoker {

//! For each connection that is not background work, those that DuckLake opens for a user included.
void WatchForClaims(duckdb::ClientContext &context);
//! The post-bind pass.
void ClaimForPlan(duckdb::ClientContext &context, duckdb::LogicalOperator &plan,
                  duckdb::StatementProperties &properties);

//! For a session that is about to wait for background work: it gives up the claims that it holds only in case it
//! should write later.
void LetWorkPass(duckdb::ClientContext &context);
//! The reason of a claim of the session that background work is waiting for, or nothing.
std::optional<std::string> HeldAgainstWork(duckdb::ClientContext &context);
//! The same for the idle sessions that were last used by the thread which waits for this one.
std::optional<std::string> HeldBySameThread(duckdb::ClientContext &context);

} // namespace stoker
