#pragma once

namespace duckdb {
class ClientContext;
}

namespace stoker::shell {

//! From now on, a long statement in this session draws its progress on standard error, and erases it when it ends.
void ShowProgress(duckdb::ClientContext &context);

//! Erases the bar and keeps it away for the rest of the statement, whose rows are about to be printed.
void HideProgress();

} // namespace stoker::shell
