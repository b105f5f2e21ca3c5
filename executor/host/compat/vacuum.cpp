#include "executor/host/compat/vacuum.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/storage/single_file_block_manager.hpp>
#include <duckdb/storage/storage_manager.hpp>
#include <duckdb/transaction/duck_transaction_manager.hpp>

namespace stoker {

bool HasCheckpoints(duckdb::AttachedDatabase &database) {
    return !database.IsSystem() && !database.IsTemporary() && !database.IsReadOnly() && database.HasStorageManager() &&
           database.GetTransactionManager().IsDuckTransactionManager() &&
           !duckdb::ValidChecker::IsInvalidated(database) &&
           !duckdb::ValidChecker::IsInvalidated(database.GetDatabase());
}

uint64_t CheckpointsCalledFor(duckdb::AttachedDatabase &database) {
    auto &storage = database.GetStorageManager();
    const auto threshold = std::max<uint64_t>(duckdb::DBConfig::Get(database).options.checkpoint_wal_size, 1);
    if (storage.InMemory()) {
        return storage.GetWALSize() / threshold;
    }
    // A large insert writes its blocks straight to the file, and next to nothing to the log.
    auto &file = storage.GetBlockManager().Cast<duckdb::SingleFileBlockManager>();
    const auto size = storage.GetDatabaseSize();
    return file.GetCheckpointIteration() + (size.wal_size + size.used_blocks * size.block_size) / threshold;
}

bool IsLogFull(duckdb::AttachedDatabase &database) {
    return database.HasStorageManager() &&
           database.GetStorageManager().GetWALSize() >= duckdb::DBConfig::Get(database).options.checkpoint_wal_size;
}

std::optional<uint64_t> OldestTransaction(duckdb::AttachedDatabase &database) {
    const auto start = duckdb::DuckTransactionManager::Get(database).LowestActiveStart();
    return start < duckdb::TRANSACTION_ID_START ? std::optional(start) : std::nullopt;
}

bool TryVacuum(duckdb::AttachedDatabase &database) {
    auto &transactions = duckdb::DuckTransactionManager::Get(database);
    const auto lock = transactions.TryGetCheckpointLock();
    // A writer keeps the vacuum lock for a moment after it has ended. The checkpoint takes that lock itself.
    if (!lock || !transactions.TryGetVacuumLock() || OldestTransaction(database)) {
        return false;
    }
    auto &storage = database.GetStorageManager();
    duckdb::CheckpointOptions options;
    options.action = duckdb::CheckpointAction::ALWAYS_CHECKPOINT;
    if (storage.InMemory() && !storage.CompressionIsEnabled()) {
        options.type = duckdb::CheckpointType::VACUUM_ONLY;
    }
    // With no connection it cannot be interrupted, which would invalidate the database.
    storage.CreateCheckpoint({}, options);
    return true;
}

} // namespace stoker
