#include "executor/host/open_transactions.hpp"

#include "executor/host/background_session.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/vacuum_debts.hpp"

#include <duckdb/catalog/catalog.hpp>

#include <thread>

namespace stoker {

namespace {

using SteadyClock = std::chrono::steady_clock;

//! A poll of the feed or a write to the store ends within this, and need not know that anything happened.
constexpr std::chrono::seconds SHORT_WORK{1};
//! For a transaction that does not end when told to, as when its server has frozen.
constexpr std::chrono::seconds PATIENCE{30};
//! For one that was told before, and has had that long from the claim.
constexpr std::chrono::seconds PATIENCE_AFTER_STOP{3};
constexpr std::chrono::milliseconds RECHECK_INTERVAL{1};

} // namespace

struct OpenTransactions::Entry {
    [[nodiscard]] bool Uses(const duckdb::AttachedDatabase &database) const STOKER_REQUIRES(mutex) {
        return open && open->GetReferencedDatabase(database.GetName()).get() == &database;
    }

    [[nodiscard]] bool UsesAny(const AttachedDatabases &databases) const STOKER_REQUIRES(mutex) {
        for (const auto &database : databases) { // NOLINT(readability-use-anyofallof): a lambda would lose the lock.
            if (Uses(*database)) {
                return true;
            }
        }
        return false;
    }

    //! Null unless it is a BackgroundConnection's, and has used one of them.
    [[nodiscard]] duckdb::shared_ptr<BackgroundSession> WorkUsing(const AttachedDatabases &databases) const
        STOKER_REQUIRES(mutex) {
        return is_background && UsesAny(databases) ? BackgroundSession::Of(open->context) : nullptr;
    }

    const bool is_background = InBackgroundWork();
    //! The transaction and its connection live for as long as this is held.
    Mutex mutex;
    duckdb::MetaTransaction *open STOKER_GUARDED_BY(mutex) = nullptr;
    //! Unique to `open`, and 0 for none.
    uint64_t serial STOKER_GUARDED_BY(mutex) = 0;
};

class OpenTransactions::Watcher final : public duckdb::ClientContextState {
public:
    explicit Watcher(duckdb::DatabaseInstance &database)
        : all(InstanceState<OpenTransactions>(database)), debts(InstanceState<VacuumDebts>(database)) {
        const Lock lock(all->mutex);
        all->entries.insert(entry);
    }
    Watcher(const Watcher &) = delete;
    ~Watcher() override {
        Follow(nullptr);
        const Lock lock(all->mutex);
        all->entries.erase(entry);
    }

    void TransactionBegin(duckdb::MetaTransaction &transaction, duckdb::ClientContext &) override {
        Follow(&transaction);
    }
    void TransactionCommit(duckdb::MetaTransaction &transaction, duckdb::ClientContext &) override { End(transaction); }
    void TransactionRollback(duckdb::MetaTransaction &transaction, duckdb::ClientContext &) override {
        End(transaction);
    }
    using ClientContextState::TransactionRollback;
    //! Another hook that throws keeps the end of a transaction from those behind it.
    void QueryEnd(duckdb::ClientContext &context) override {
        if (!context.transaction.HasActiveTransaction()) {
            Follow(nullptr);
        }
    }
    using ClientContextState::QueryEnd;

private:
    void End(const duckdb::MetaTransaction &transaction) {
        Follow(nullptr);
        if (entry->is_background) {
            for (const auto &database : transaction.OpenedTransactions()) {
                debts->NoteUse(database);
            }
        }
    }

    void Follow(duckdb::MetaTransaction *transaction) {
        const Lock lock(entry->mutex);
        entry->open = transaction;
        entry->serial = transaction ? transaction->global_transaction_id + 1 : 0;
    }

    const std::shared_ptr<OpenTransactions> all;
    const std::shared_ptr<VacuumDebts> debts;
    const std::shared_ptr<Entry> entry = std::make_shared<Entry>();
};

void OpenTransactions::Watch(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<Watcher>("stoker_open_transaction", *context.db);
}

OpenTransactions::Entries OpenTransactions::All() const {
    const Lock lock(mutex);
    return {entries.begin(), entries.end()};
}

void OpenTransactions::DeclareReads(const AttachedDatabases &databases) const {
    for (const auto &entry : All()) {
        const Lock lock(entry->mutex);
        if (const auto work = entry->WorkUsing(databases)) {
            Precedence::Of(database)->NoteRead(work->Token(), databases.front()->GetName());
        }
    }
}

void OpenTransactions::AwaitBackground(const AttachedDatabases &databases,
                                       const std::function<void()> &check_stop) const {
    const auto started = SteadyClock::now();
    for (const auto &entry : All()) {
        Lock lock(entry->mutex);
        const auto work = entry->WorkUsing(databases);
        const auto patience = work && work->IsStopped() ? PATIENCE_AFTER_STOP : PATIENCE;
        bool was_told = false;
        for (const auto serial = entry->serial; work && entry->serial == serial;) {
            const auto waited = SteadyClock::now() - started;
            const bool must_tell = !was_told && (waited >= SHORT_WORK || work->IsKeptOut());
            if (waited >= patience || (must_tell && !work->GiveWay())) {
                break;
            }
            lock.unlock();
            if (must_tell) {
                was_told = true;
                Precedence::Of(database)->Displace(work->Token());
            }
            check_stop();
            std::this_thread::sleep_for(RECHECK_INTERVAL);
            lock.lock();
        }
    }
}

void OpenTransactions::StopBackground(const AttachedDatabases &databases) const {
    for (const auto &entry : All()) {
        Lock lock(entry->mutex);
        if (const auto work = entry->WorkUsing(databases); work && work->GiveWay()) {
            lock.unlock();
            Precedence::Of(database)->Displace(work->Token());
        }
    }
}

void OpenTransactions::AwaitRelease(const AttachedDatabases &detached, duckdb::MetaTransaction *own,
                                    const std::function<void()> &check_stop) const {
    AwaitBackground(detached, check_stop);
    // What is left of ours is a transaction that is just ending, or a list of the databases.
    const auto deadline = SteadyClock::now() + SHORT_WORK;
    for (const auto &database : detached) {
        long users = own && own->GetReferencedDatabaseOwning(database->GetName()) == database ? 1 : 0;
        for (const auto &entry : All()) {
            const Lock lock(entry->mutex);
            users += !entry->is_background && entry->open != own && entry->Uses(*database) ? 1 : 0;
        }
        while (database.use_count() > 1 + users && SteadyClock::now() < deadline) {
            check_stop();
            std::this_thread::sleep_for(RECHECK_INTERVAL);
        }
    }
}

std::set<uint64_t> OpenTransactions::BackgroundOnServers() const {
    auto servers = duckdb::DatabaseManager::Get(database).GetDatabases();
    std::erase_if(servers, [](const auto &attached) {
        const auto type = attached->GetCatalog().GetCatalogType();
        return type == "duckdb" || type == "ducklake" || type == "sqlite";
    });
    return BackgroundOn(servers);
}

std::set<uint64_t> OpenTransactions::BackgroundOn(const AttachedDatabases &databases) const {
    std::set<uint64_t> serials;
    for (const auto &entry : All()) {
        const Lock lock(entry->mutex);
        if (entry->is_background && entry->UsesAny(databases)) {
            serials.insert(entry->serial);
        }
    }
    return serials;
}

} // namespace stoker
