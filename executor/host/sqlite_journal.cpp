#include "executor/host/sqlite_journal.hpp"

#include "common/log.hpp"
#include "common/mutex.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/database_manager.hpp>
#include <fmt/format.h>

namespace stoker {

namespace {

struct KnownJournals {
    Mutex mutex;
    //! By the attachment's id.
    std::map<duckdb::idx_t, bool> has_log STOKER_GUARDED_BY(mutex);
};

} // namespace

bool HasWriteAheadLog(duckdb::AttachedDatabase &sqlite) {
    const auto known = InstanceState<KnownJournals>(sqlite.GetDatabase());
    Lock lock(known->mutex);
    if (const auto found = known->has_log.find(sqlite.oid); found != known->has_log.end()) {
        return found->second;
    }
    lock.unlock();
    try {
        // Not from the file's header: closing the file would drop every lock that this process has on it.
        const auto mode =
            Connections(sqlite.GetDatabase())
                .Open()
                .Query(fmt::format("FROM system.main.sqlite_query({}, 'SELECT journal_mode FROM pragma_journal_mode')",
                                   QuoteString(sqlite.GetName())));
        const bool has_log = EqualsIgnoringCase(mode->GetValue(0, 0).ToString(), "wal");
        const Lock storing(known->mutex);
        return known->has_log[sqlite.oid] = has_log;
    } catch (const std::exception &error) {
        LogFailure(fmt::format("could not read the journal mode of {}", sqlite.GetName()), error);
        return false;
    }
}

duckdb::shared_ptr<duckdb::AttachedDatabase>
CatalogWithoutLog(const duckdb::shared_ptr<duckdb::AttachedDatabase> &lake) {
    const auto is_sqlite = [](const auto &database) { return database->GetCatalog().GetCatalogType() == "sqlite"; };
    // This spares most databases a look at their files.
    if (!lake || !IsLake(*lake) ||
        std::ranges::none_of(duckdb::DatabaseManager::Get(lake->GetDatabase()).GetDatabases(), is_sqlite)) {
        return nullptr;
    }
    const auto parts = WithItsCatalog(lake);
    const auto catalog = std::ranges::find_if(parts, is_sqlite);
    return catalog == parts.end() || HasWriteAheadLog(**catalog) ? nullptr : *catalog;
}

} // namespace stoker
