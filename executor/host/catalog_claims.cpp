#include "executor/host/catalog_claims.hpp"

#include "executor/host/claiming_session.hpp"
#include "executor/host/commit_turns.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/sqlite_journal.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

namespace {

class MetadataConnection final : public duckdb::ClientContextState {
public:
    MetadataConnection() = default;
    MetadataConnection(const MetadataConnection &) = delete;
    //! DuckLake's part of the transaction is over. Hooks that hear of the commit later may wait for background work.
    ~MetadataConnection() override {
        if (session) {
            session->EndMaintenance(metadata_name);
            session->EndUpkeepClaims(this);
        }
    }

    void TransactionBegin(duckdb::MetaTransaction &, duckdb::ClientContext &context) override {
        if (std::exchange(is_first_transaction, false)) {
            metadata_name = MetadataDatabaseOf(context);
            if (!metadata_name.empty()) {
                session = opener.expired() ? std::make_shared<ClaimingSession>(context) : opener.lock();
            }
        }
        const auto metadata = session ? Metadata(context) : nullptr;
        if (metadata && metadata->GetCatalog().GetCatalogType() == "sqlite") {
            ClaimWithoutThrowing([&] {
                has_log = HasWriteAheadLog(*metadata);
                if (!has_log || !session->CannotWrite()) {
                    claim.emplace(session->ClaimSqlite(WithItsCatalog(metadata), has_log));
                }
            });
        } else if (metadata && session->is_writing) {
            turn = InstanceState<CommitTurns>(*context.db)->BeginWrite(metadata_name);
        }
    }

    void QueryBegin(duckdb::ClientContext &context) override {
        if (const auto metadata = session && session->is_editing && !has_claimed_upkeep ? Metadata(context) : nullptr) {
            has_claimed_upkeep = true;
            ClaimWithoutThrowing([&] { session->ClaimAgainstUpkeep(this, WithItsCatalog(metadata)); });
        }
        if (claim && !has_log && context.ActiveTransaction().ModifiedDatabase() &&
            context.GetCurrentQuery() == "COMMIT") {
            if (const auto metadata = Metadata(context)) {
                ClaimWithoutThrowing([&] { session->ExcludeReaders(*claim, WithItsCatalog(metadata)); });
            }
        }
    }

    void TransactionCommit(duckdb::MetaTransaction &transaction, duckdb::ClientContext &) override {
        // A transaction that read the lake before this commit can no longer write it, whatever we do.
        if (claim && transaction.ModifiedDatabase()) {
            claim->HastenLapses();
        }
        EndTransaction();
    }

    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override { EndTransaction(); }
    using ClientContextState::TransactionRollback;

private:
    void EndTransaction() {
        claim.reset();
        turn.reset();
    }

    duckdb::shared_ptr<duckdb::AttachedDatabase> Metadata(duckdb::ClientContext &context) const {
        return duckdb::DatabaseManager::Get(context).GetDatabase(metadata_name);
    }

    const std::weak_ptr<ClaimingSession> opener = ClaimingSession::OnThisThread();
    bool is_first_transaction = true;
    //! These two are set only if the connection is DuckLake's.
    std::string metadata_name;
    std::shared_ptr<ClaimingSession> session;
    bool has_log = false;
    std::optional<Claim> claim;
    //! That claim outlasts a rollback, after which DuckLake tries the commit again.
    bool has_claimed_upkeep = false;
    CommitTurns::Turn turn;
};

} // namespace

void WatchForCatalogClaims(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<MetadataConnection>("stoker_catalog_claims");
}

} // namespace stoker
