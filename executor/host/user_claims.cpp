#include "executor/host/user_claims.hpp"

#include "executor/host/claiming_session.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/session.hpp"
#include "executor/host/statement_text.hpp"
#include "executor/host/vacuum_debts.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/connection_manager.hpp>
#include <duckdb/parser/parsed_data/alter_info.hpp>
#include <duckdb/parser/parsed_data/attach_info.hpp>
#include <duckdb/parser/parsed_data/detach_info.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_simple.hpp>

#include <thread>

namespace stoker {

namespace {

using duckdb::ClientContext;
using Operator = duckdb::LogicalOperatorType;

constexpr const char *STATE_KEY = "stoker_claims";

//! How many users' tasks this thread is inside.
thread_local int task_depth = 0;

//! A statement that needs a database to itself.
struct Exclusive {
    enum class Kind { CHECKPOINT, DETACH, REPLACE, RENAME, MAINTENANCE };

    Kind kind;
    std::string database;
};

std::optional<Exclusive> ExclusiveCall(ClientContext &context, const duckdb::LogicalGet &call) {
    const auto &name = call.function.name;
    const auto is_called = [&](std::string_view function) { return name.ends_with(function); };
    const bool is_checkpoint = name == "checkpoint" || name == "force_checkpoint";
    if (!is_checkpoint && !(name.starts_with("ducklake_") && std::ranges::any_of(LAKE_MAINTENANCE, is_called))) {
        return std::nullopt;
    }
    return Exclusive{is_checkpoint ? Exclusive::Kind::CHECKPOINT : Exclusive::Kind::MAINTENANCE,
                     call.parameters.empty() ? duckdb::DatabaseManager::GetDefaultDatabase(context)
                                             : call.parameters.front().ToString()};
}

std::optional<Exclusive> ExclusiveIn(ClientContext &context, const duckdb::LogicalOperator &plan) {
    const auto info = [&]() -> const duckdb::ParseInfo & { return *plan.Cast<duckdb::LogicalSimple>().info; };
    if (plan.type == Operator::LOGICAL_GET) {
        return ExclusiveCall(context, plan.Cast<duckdb::LogicalGet>());
    }
    if (plan.type == Operator::LOGICAL_DETACH) {
        return Exclusive{Exclusive::Kind::DETACH, info().Cast<duckdb::DetachInfo>().name};
    }
    if (plan.type == Operator::LOGICAL_ATTACH &&
        info().Cast<duckdb::AttachInfo>().on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT) {
        return Exclusive{Exclusive::Kind::REPLACE, AliasOf(context, info().Cast<duckdb::AttachInfo>())};
    }
    if (plan.type == Operator::LOGICAL_ALTER &&
        info().Cast<duckdb::AlterInfo>().type == duckdb::AlterType::ALTER_DATABASE) {
        return Exclusive{Exclusive::Kind::RENAME, info().Cast<duckdb::AlterInfo>().catalog};
    }
    return plan.children.size() == 1 ? ExclusiveIn(context, *plan.children.front()) : std::nullopt;
}

class UserConnection final : public duckdb::ClientContextState {
public:
    //! DuckLake's CHECKPOINT runs its steps on a connection that it opens inside the user's statement.
    explicit UserConnection(ClientContext &context)
        : context(context), session(task_depth > 0 ? ClaimingSession::OnThisThread() : nullptr) {
        if (!session) {
            session = std::make_shared<ClaimingSession>(context);
        }
    }

    void OnPlan(const duckdb::LogicalOperator &plan, duckdb::StatementProperties &properties) {
        const auto exclusive = is_lakes ? std::nullopt : ExclusiveIn(context, plan);
        if (!exclusive) {
            return;
        }
        // A prepared statement must come this way each time that it runs.
        properties.always_require_rebind = true;
        const auto database = duckdb::DatabaseManager::Get(context).GetDatabase(exclusive->database);
        if (!database || !is_in_query) {
            return;
        }
        using enum Exclusive::Kind;
        if (exclusive->kind == MAINTENANCE) {
            // Its text did not show it, as when a macro calls it.
            session->BeginMaintenance(database);
            return;
        }
        auto databases = WithItsCatalog(database);
        const auto *action = exclusive->kind == CHECKPOINT ? "checkpoint"
                             : exclusive->kind == RENAME   ? "renaming"
                                                           : "detaching";
        statement_claims.push_back(session->ClaimWhole(databases, action));
        // A lake's CHECKPOINT is not one of its catalog, so only the named database is cleared.
        InstanceState<VacuumDebts>(*context.db)->Forget(*database);
        if (exclusive->kind == DETACH || exclusive->kind == REPLACE) {
            detaching = std::move(databases);
            is_detach = exclusive->kind == DETACH;
        }
    }

    void TransactionBegin(duckdb::MetaTransaction &, ClientContext &) override {
        if (std::exchange(is_first_transaction, false)) {
            is_lakes = !MetadataDatabaseOf(context).empty();
        }
        NoteOnThisThread();
    }

    void QueryBegin(ClientContext &) override {
        if (is_lakes) {
            return;
        }
        is_in_query = true;
        client_thread = std::this_thread::get_id();
        NoteOnThisThread();
        const StatementText text(context.GetCurrentQuery());
        auto &transaction = context.ActiveTransaction();
        session->is_writing = !text.OnlyReads();
        const bool has_only_read = !transaction.ModifiedDatabase() && !session->is_writing;
        // A transaction that begins with an insert may go on to delete, and its snapshot is fixed by then.
        session->is_editing =
            session->is_writing && (text.MayEdit() || (text.AddsRows() && !context.transaction.IsAutoCommit()));
        session->NoteIntent(has_only_read,
                            transaction.IsReadOnly() || (has_only_read && context.transaction.IsAutoCommit()));
        if (!has_only_read && text.MaintainsLake()) {
            ClaimWithoutThrowing([&] { ClaimMaintainedLakes(text); });
        }
    }

    //! This is the one hook before a statement is bound in order to be prepared.
    bool CanRequestRebind() override {
        NoteOnThisThread();
        return false;
    }

    void OnTaskStart(ClientContext &) override {
        NoteOnThisThread();
        task_depth++;
    }

    //! The task that loads Stoker began without this hook.
    void OnTaskStop(ClientContext &) override { task_depth = std::max(task_depth - 1, 0); }

    void TransactionCommit(duckdb::MetaTransaction &transaction, ClientContext &) override {
        // The transaction closes what it is the last to hold, and so a failure to close is the statement's error.
        if (is_detach) {
            for (auto &database : TakeDetached(&transaction)) {
                transaction.UseDatabase(database);
            }
        }
        EndTransaction();
    }

    void TransactionRollback(duckdb::MetaTransaction &, ClientContext &) override { EndTransaction(); }
    using ClientContextState::TransactionRollback;

    void QueryEnd() override {
        if (is_lakes) {
            return;
        }
        is_in_query = false;
        session->is_writing = false;
        session->is_editing = false;
        auto *open = context.transaction.HasActiveTransaction() ? &context.ActiveTransaction() : nullptr;
        session->NoteIntent(open && !open->ModifiedDatabase(), false);
        for (auto &database : TakeDetached(open)) {
            ClaimWithoutThrowing([&] { duckdb::AttachedDatabase::InvokeCloseIfLastReference(database); });
        }
        statement_claims.clear();
    }
    using ClientContextState::QueryEnd;

    //! Whether it cannot go on until the other's statement returns, since one thread drives both.
    [[nodiscard]] bool IsIdleBehind(const UserConnection &other) const {
        return !is_in_query && client_thread.load() == other.client_thread.load();
    }

    [[nodiscard]] ClaimingSession &Session() const { return *session; }

private:
    void NoteOnThisThread() {
        if (!is_lakes) {
            session->NoteOnThisThread();
        }
    }

    void EndTransaction() {
        if (!is_lakes) {
            session->EndMaintenance();
            session->EndUpkeepClaims();
        }
    }

    //! Those that it names, or all of them if it names none, as when the lake is a parameter.
    void ClaimMaintainedLakes(const StatementText &text) {
        auto lakes = duckdb::DatabaseManager::Get(context).GetDatabases();
        std::erase_if(lakes, [](const auto &database) { return !IsLake(*database); });
        const auto is_named = [&](const auto &lake) { return text.Mentions(lake->GetName()); };
        const bool names_any = std::ranges::any_of(lakes, is_named);
        for (const auto &lake : lakes) {
            if (!names_any || is_named(lake)) {
                session->BeginMaintenance(lake);
            }
        }
    }

    //! What the statement has detached, once background work has let go of it. Holding it until now makes sure that
    //! its file is closed by this thread, before the statement returns.
    AttachedDatabases TakeDetached(duckdb::MetaTransaction *own) {
        auto detached = std::exchange(detaching, {});
        is_detach = false;
        std::erase_if(detached, [&](const auto &database) {
            return duckdb::DatabaseManager::Get(context).GetDatabase(database->GetName()) == database;
        });
        if (!detached.empty()) {
            ClaimWithoutThrowing([&] { session->AwaitRelease(detached, own); });
        }
        return detached;
    }

    ClientContext &context;
    std::shared_ptr<ClaimingSession> session;
    bool is_first_transaction = true;
    //! Whether DuckLake opened it to reach a lake's metadata.
    bool is_lakes = false;
    std::atomic<bool> is_in_query{false};
    //! The one that began its latest statement.
    std::atomic<std::thread::id> client_thread;
    std::vector<Claim> statement_claims;
    AttachedDatabases detaching;
    bool is_detach = false;
};

duckdb::shared_ptr<UserConnection> UserConnectionOf(ClientContext &context) {
    return context.registered_state->Get<UserConnection>(STATE_KEY);
}

} // namespace

void WatchForClaims(ClientContext &context) {
    context.registered_state->GetOrCreate<UserConnection>(STATE_KEY, context);
}

void ClaimForPlan(ClientContext &context, duckdb::LogicalOperator &plan, duckdb::StatementProperties &properties) {
    if (const auto connection = UserConnectionOf(context)) {
        connection->OnPlan(plan, properties);
    }
}

void LetWorkPass(ClientContext &context) {
    if (const auto connection = UserConnectionOf(context);
        connection && !context.ActiveTransaction().ModifiedDatabase()) {
        connection->Session().LapseNow();
    }
}

std::optional<std::string> HeldAgainstWork(ClientContext &context) {
    const auto connection = UserConnectionOf(context);
    return connection ? connection->Session().HeldAgainstWork() : std::nullopt;
}

std::optional<std::string> HeldBySameThread(ClientContext &context) {
    const auto own = UserConnectionOf(context);
    for (const auto &other : duckdb::ConnectionManager::Get(context).GetConnectionList()) {
        const auto connection = own ? UserConnectionOf(*other) : nullptr;
        if (auto reason = connection && connection->IsIdleBehind(*own) ? HeldAgainstWork(*other) : std::nullopt) {
            return reason;
        }
    }
    return std::nullopt;
}

} // namespace stoker
