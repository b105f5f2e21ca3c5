#pragma once

#include <future>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

//! Runs `stop`, which ends background work, and waits for it. But nothing interrupts a call to a database server that
//! has frozen. Then this returns after two seconds, and the stop keeps the database open until the server answers.
void StopUnlessServerHangs(duckdb::DatabaseInstance &database, std::packaged_task<void()> stop);

} // namespace stoker
