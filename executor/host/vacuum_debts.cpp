#include "executor/host/vacuum_debts.hpp"

#include "executor/host/compat/vacuum.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

//! Each may keep all that was deleted since the one before. Fewer would add more checkpoints where none was needed.
constexpr uint64_t CHECKPOINTS_FOR_ONE_VACUUM = 3;

} // namespace

void VacuumDebts::NoteUse(duckdb::AttachedDatabase &database) {
    const Lock lock(mutex);
    if (!debts.contains(database.GetName()) && HasCheckpoints(database)) {
        debts[database.GetName()] = {database.oid, CheckpointsCalledFor(database)};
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
        const auto checkpoints = CheckpointsCalledFor(*database);
        auto &debt = debts.insert(known.extract(found)).position->second;
        debt.checkpoints_before = std::min(debt.checkpoints_before, checkpoints);
        if (checkpoints >= debt.checkpoints_before + CHECKPOINTS_FOR_ONE_VACUUM) {
            due.insert(database->GetName());
        }
    }
    return due;
}

} // namespace stoker
