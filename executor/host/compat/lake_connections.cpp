#include "executor/host/compat/lake_connections.hpp"

#include "executor/host/compat/inlined_reads.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/quack_statements.hpp"
#include "executor/host/compat/sqlite_scans.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/planner/extension_callback.hpp>

namespace stoker {

namespace {

using DatabasePointer = duckdb::shared_ptr<duckdb::DatabaseInstance>;

//! Between its transactions, DuckLake's connection only points to the database. The session that it serves owns it.
class LakeConnection final : public duckdb::ClientContextState {
public:
    explicit LakeConnection(ConnectionHook on_found) : on_found(on_found) {}

    void QueryBegin(duckdb::ClientContext &context) override {
        if (std::exchange(is_first_query, false) && !MetadataDatabaseOf(context).empty()) {
            is_lakes = true;
            OrderQuackStatements(context);
            ThrowOnFailedInlinedReads(context);
            on_found(context);
        } else if (is_lakes) {
            context.db = context.db->shared_from_this();
        }
        if (is_lakes) {
            ScanSqliteInTransaction(context);
        }
    }

    void QueryEnd(duckdb::ClientContext &context) override {
        // An open transaction could not roll back once the database had begun to close.
        if (is_lakes && !context.transaction.HasActiveTransaction()) {
            context.db = DatabasePointer(DatabasePointer(), context.db.get());
        }
    }
    using ClientContextState::QueryEnd;

private:
    ConnectionHook on_found;
    bool is_first_query = true;
    bool is_lakes = false;
};

struct NewConnections final : duckdb::ExtensionCallback {
    explicit NewConnections(ConnectionHook on_found) : on_found(on_found) {}

    void OnConnectionOpened(duckdb::ClientContext &context) override {
        context.registered_state->GetOrCreate<LakeConnection>("stoker_lake_connection", on_found);
    }

    ConnectionHook on_found;
};

} // namespace

// Not by WatchConnections: one that is open already is past its first query.
void WatchLakeConnections(duckdb::DatabaseInstance &database, ConnectionHook on_found) {
    duckdb::ExtensionCallback::Register(database.config, duckdb::make_shared_ptr<NewConnections>(on_found));
}

} // namespace stoker
