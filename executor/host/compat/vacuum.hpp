#pragma once

#include <cstdint>
#include <optional>

namespace duckdb {
class AttachedDatabase;
}

// DuckDB checkpoints in a commit, and reclaims deleted rows then only if no other transaction is open on the database.
// It does not record whether it could.
namespace stoker {

//! Whether it is a DuckDB database of the user's, in a file or in memory, that can be written.
bool HasCheckpoints(duckdb::AttachedDatabase &database);

//! Counts the checkpoints that were made, and one for each checkpoint_threshold of its size. Only a rise has a meaning.
uint64_t CheckpointsCalledFor(duckdb::AttachedDatabase &database);

//! Whether the next commit would make a checkpoint, if it were alone.
bool IsLogFull(duckdb::AttachedDatabase &database);

//! Names the oldest of its open transactions.
std::optional<uint64_t> OldestTransaction(duckdb::AttachedDatabase &database);

//! The checkpoint that a commit would make if it were alone. False, doing nothing, unless the database is idle.
//! SQL's CHECKPOINT would skip an empty log, and would renumber rows under open transactions.
bool TryVacuum(duckdb::AttachedDatabase &database);

} // namespace stoker
