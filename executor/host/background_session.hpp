#pragma once

#include "executor/host/precedence.hpp"

#include <duckdb/main/client_context_state.hpp>

#include <map>

namespace stoker {

//! What makes a BackgroundConnection stop, and give way to users, without its holder having to think of it.
class BackgroundSession final : public duckdb::ClientContextState {
public:
    static duckdb::shared_ptr<BackgroundSession> Begin(duckdb::ClientContext &context, std::stop_token closing);
    //! Null for any other connection.
    static duckdb::shared_ptr<BackgroundSession> Of(duckdb::ClientContext &context);
    BackgroundSession(duckdb::ClientContext &context, std::stop_token closing);

    void StopOn(std::stop_token stop);
    //! A rollback must run even after a stop.
    void SetRollingBack(bool value) { is_rolling_back = value; }
    //! Takes a pass for each database that the statement writes, until its transaction ends.
    void EnterForWrites(const duckdb::StatementProperties &properties);

    // Any thread may call these five.

    [[nodiscard]] std::stop_token Token() const;
    [[nodiscard]] bool IsStopped() const;
    //! Whether it is waiting for a claim to end.
    [[nodiscard]] bool IsKeptOut() const { return is_kept_out; }
    //! Fails the open transaction. False, doing nothing, if it is part of a user's statement and is still running.
    bool GiveWay();
    [[nodiscard]] bool HasGivenWay() const { return has_given_way; }

    void QueryBegin(duckdb::ClientContext &) override;
    void QueryEnd() override;
    using ClientContextState::QueryEnd;
    bool CanRequestRebind() override;
    duckdb::RebindQueryInfo OnExecutePrepared(duckdb::ClientContext &, duckdb::PreparedStatementCallbackInfo &info,
                                              duckdb::RebindQueryInfo) override;
    void TransactionBegin(duckdb::MetaTransaction &, duckdb::ClientContext &) override { has_given_way = false; }
    void TransactionCommit(duckdb::MetaTransaction &, duckdb::ClientContext &) override { passes.clear(); }
    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override { passes.clear(); }
    using ClientContextState::TransactionRollback;

private:
    void StopRequestsWithWork();

    duckdb::ClientContext &context;
    const std::shared_ptr<Precedence> precedence;
    const std::stop_token closing;
    const bool is_for_statement;
    mutable Mutex mutex;
    std::stop_token task STOKER_GUARDED_BY(mutex);
    std::atomic<bool> is_kept_out{false};
    std::atomic<bool> has_given_way{false};
    bool is_rolling_back = false;
    //! By database, for the open transaction. Empty where a declared pass covers it.
    std::map<std::string, std::optional<Pass>> passes;
};

} // namespace stoker
