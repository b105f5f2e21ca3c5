#include "executor/host/vacuum_debts.hpp"

#include "executor/host/compat/vacuum.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

//! Each may keep all that was deleted since the one before. Fewer would add more checkpoints where none was needed.
constexpr uint64_t CHECKPOINTS_FOR_ONE_VACUUM = 3;

} // namespace

bool VacuumDebts::Debt::IsDue(duckdb::AttachedDatabase &database) {
    const auto checkpoints = CheckpointsCalledFor(database);
    checkpoints_before = std::min(checkpoints_before, checkpoints);
    return checkpoints >= checkpoints_before + CHECKPOINTS_FOR_ONE_VACUUM;
}

void VacuumDebts::NoteUse(duckdb::AttachedDatabase &database) {
    const Lock lock(mutex);
    if (!debts.contains(database.GetName()) && HasCheckpoints(database)) {
        debts[database.GetName()] = {database.oid, CheckpointsCalledFor(database)};
        used.notify_all();
    }
}

void VacuumDebts::Forget(const duckdb::AttachedDatabase &database) {
    const Lock lock(mutex);
    debts.erase(database.GetName());
}

std::set<std::string> VacuumDebts::Due() {
    // Declared first, so that a database which has just been detached closes outside the lock.
    const auto attached = duckdb::DatabaseManager::Get(instance).GetDatabases();
    const Lock lock(mutex);
    auto known = std::exchange(debts, {});
    std::set<std::string> due;
    for (const auto &database : attached) {
        const auto found = known.find(database->GetName());
        if (found == known.end() || found->second.database_oid != database->oid || !HasCheckpoints(*database)) {
            continue;
        }
        if (debts.insert(known.extract(found)).position->second.IsDue(*database)) {
            due.insert(database->GetName());
        }
    }
    return due;
}

bool VacuumDebts::IsDue(duckdb::AttachedDatabase &database) {
    const Lock lock(mutex);
    const auto found = debts.find(database.GetName());
    return found != debts.end() && found->second.database_oid == database.oid && found->second.IsDue(database);
}

void VacuumDebts::AwaitUse(const std::stop_token &stop) {
    Lock lock(mutex);
    used.wait(lock, stop, [&]() STOKER_REQUIRES(mutex) { return !debts.empty(); });
}

} // namespace stoker
