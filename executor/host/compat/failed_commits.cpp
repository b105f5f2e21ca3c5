#include "executor/host/compat/failed_commits.hpp"

#include "common/log.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/lake_transaction.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

namespace stoker {
namespace {

//! DuckLake says this only after it has undone the commit and removed its files, so a rollback has nothing left to do.
//! After any other error the transaction may be freed already. No user's text can begin an error of this type.
bool IsLostRace(const duckdb::ErrorData &error) {
    return error.HasError() && error.Type() == duckdb::ExceptionType::TRANSACTION &&
           error.RawMessage().starts_with("Failed to commit DuckLake transaction.\n");
}

//! Null if there are several: a maintenance call does not say which it writes, and the others' parts are freed already.
duckdb::AttachedDatabase *OnlyLakeOf(duckdb::MetaTransaction &whole) {
    auto lakes = whole.OpenedTransactions();
    std::erase_if(lakes, [](duckdb::AttachedDatabase &database) { return !IsLake(database); });
    return lakes.size() == 1 ? &lakes.front().get() : nullptr;
}

struct FailureWatcher final : duckdb::ClientContextState {
    void TransactionRollback(duckdb::MetaTransaction &whole, duckdb::ClientContext &,
                             duckdb::optional_ptr<duckdb::ErrorData> error) override {
        auto *lake = error && IsLostRace(*error) ? OnlyLakeOf(whole) : nullptr;
        if (!lake) {
            return;
        }
        try {
            auto &transaction = *whole.TryGetTransaction(*lake);
            // DuckLake's rollback throws if there is nothing to roll back.
            MetadataConnectionOf(transaction).BeginTransaction();
            lake->GetTransactionManager().RollbackTransaction(transaction);
        } catch (const std::exception &failure) {
            LogFailure("could not free a lake transaction whose commit had failed", failure);
        }
    }
    using ClientContextState::TransactionRollback;
};

} // namespace

void FreeFailedCommits(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<FailureWatcher>("stoker_failed_commits");
}

} // namespace stoker
