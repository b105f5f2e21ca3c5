#include "executor/host/sqlite_neighbours.hpp"

#include "executor/host/instance_state.hpp"
#include "executor/host/open_transactions.hpp"
#include "executor/host/sqlite_journal.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

#include <thread>

namespace stoker {

namespace {

//! New readers wait meanwhile, and give up after five seconds.
constexpr std::chrono::seconds READER_PATIENCE{1};
constexpr std::chrono::milliseconds RECHECK_INTERVAL{1};

std::optional<SqliteLocks> LocksOf(duckdb::AttachedDatabase &lake) {
    const auto catalog = CatalogWithoutLog(lake.shared_from_this());
    return catalog ? std::optional(SqliteLocks(catalog->GetCatalog().GetDBPath())) : std::nullopt;
}

} // namespace

SqliteTurn::SqliteTurn(duckdb::ClientContext &context) {
    auto written =
        context.transaction.HasActiveTransaction() ? context.ActiveTransaction().ModifiedDatabase() : nullptr;
    locks = written ? LocksOf(*written) : std::nullopt;
    const auto deadline = std::chrono::steady_clock::now() + READER_PATIENCE;
    while (locks && (!locks->HoldOffReaders() || locks->HasOtherReader())) {
        if (locks->HasOtherWriter() || std::chrono::steady_clock::now() >= deadline) {
            locks->AdmitReaders();
            throw duckdb::TransactionException("Transaction conflict: another process is using the lake's SQLite "
                                               "catalog. Attach it with META_JOURNAL_MODE 'WAL' to share it");
        }
        std::this_thread::sleep_for(RECHECK_INTERVAL);
    }
}

SqliteTurn::~SqliteTurn() {
    if (locks) {
        locks->AdmitReaders();
    }
}

void GiveWayToOtherProcesses(duckdb::DatabaseInstance &database) {
    for (const auto &attached : duckdb::DatabaseManager::Get(database).GetDatabases()) {
        if (const auto locks = LocksOf(*attached); locks && locks->HasOtherWriter()) {
            InstanceState<OpenTransactions>(database)->StopBackground(WithItsCatalog(attached));
        }
    }
}

} // namespace stoker
