#include "executor/host/compat/lake_schemas.hpp"

#include "executor/host/connections.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {

// DuckLake's key ends in an id that it tells nobody, and DuckDB lists no keys. An explicit instantiation may name
// private members, and the compiler checks them against DuckDB's header.
using StateMap = duckdb::unordered_map<std::string, duckdb::shared_ptr<duckdb::ClientContextState>>;
std::pair<std::mutex &, StateMap &> InsidesOf(duckdb::RegisteredStateManager &states);

template <auto LOCK, auto MAP>
struct StateAccess {
    friend std::pair<std::mutex &, StateMap &> InsidesOf(duckdb::RegisteredStateManager &states) {
        return {states.*LOCK, states.*MAP};
    }
};
template struct StateAccess<&duckdb::RegisteredStateManager::lock, &duckdb::RegisteredStateManager::registered_state>;

namespace {

constexpr std::string_view PIN_PREFIX = "ducklake_schema_pin:";

//! Takes DuckLake's pins out of the session, so that they never hear that a query has ended.
class SchemaKeeper final : public duckdb::ClientContextState {
public:
    explicit SchemaKeeper(bool is_background) : is_background(is_background) {}

    //! Background work also binds and looks tables up between its queries.
    void QueryBegin(duckdb::ClientContext &context) override {
        Follow(context.transaction.IsAutoCommit() ? nullptr : &context.ActiveTransaction());
        TakePins(context);
    }

    //! The last hook before QueryEnd, which DuckLake may get before we do.
    void OnTaskStop(duckdb::ClientContext &context) override { TakePins(context); }

    void TransactionCommit(duckdb::MetaTransaction &, duckdb::ClientContext &) override { Follow(nullptr); }
    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override { Follow(nullptr); }
    using ClientContextState::TransactionRollback;

    void QueryEnd(duckdb::ClientContext &context) override {
        if (!context.transaction.HasActiveTransaction()) {
            const std::scoped_lock lock(mutex);
            pins.clear();
        }
    }
    using ClientContextState::QueryEnd;

private:
    void TakePins(duckdb::ClientContext &context) {
        const std::scoped_lock lock(mutex);
        if (!transaction || (!is_background && !transaction->ModifiedDatabase())) {
            return;
        }
        const auto [states_mutex, states] = InsidesOf(*context.registered_state);
        const std::scoped_lock states_lock(states_mutex);
        std::erase_if(states, [&](const auto &state) {
            const bool is_pin = state.first.starts_with(PIN_PREFIX);
            if (is_pin) {
                pins.push_back(state.second);
            }
            return is_pin;
        });
    }

    void Follow(duckdb::MetaTransaction *open) {
        const std::scoped_lock lock(mutex);
        transaction = open;
    }

    const bool is_background;
    std::mutex mutex;
    //! Null in autocommit, where the commit comes before the query's end.
    duckdb::MetaTransaction *transaction = nullptr;
    std::vector<duckdb::shared_ptr<duckdb::ClientContextState>> pins;
};

} // namespace

void KeepLakeSchemas(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<SchemaKeeper>("stoker_schema_keeper", InBackgroundWork());
}

} // namespace stoker
