#include "executor/host/background_session.hpp"

#include "executor/host/compat/http_retries.hpp"
#include "executor/host/served_settings.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/prepared_statement_data.hpp>

namespace stoker {

namespace {

constexpr const char *STATE_KEY = "stoker_background_session";

} // namespace

duckdb::shared_ptr<BackgroundSession> BackgroundSession::Begin(duckdb::ClientContext &context,
                                                               std::stop_token closing) {
    return context.registered_state->GetOrCreate<BackgroundSession>(STATE_KEY, context, std::move(closing));
}

duckdb::shared_ptr<BackgroundSession> BackgroundSession::Of(duckdb::ClientContext &context) {
    return context.registered_state->Get<BackgroundSession>(STATE_KEY);
}

BackgroundSession::BackgroundSession(duckdb::ClientContext &context, std::stop_token closing)
    : context(context), precedence(Precedence::Of(*context.db)), closing(std::move(closing)),
      is_for_statement(ThisThreadServesSession()) {}

void BackgroundSession::StopOn(std::stop_token stop) {
    Lock lock(mutex);
    task = std::move(stop);
    lock.unlock();
    StopRequestsWithWork();
}

std::stop_token BackgroundSession::Token() const {
    const Lock lock(mutex);
    return task;
}

bool BackgroundSession::IsStopped() const {
    return closing.stop_requested() || Token().stop_requested();
}

bool BackgroundSession::GiveWay() {
    if (is_for_statement && !is_kept_out) {
        return false;
    }
    has_given_way = true;
    context.Interrupt();
    return true;
}

void BackgroundSession::EnterForWrites(const duckdb::StatementProperties &properties) {
    const auto on_wait = [&] {
        is_kept_out = true;
        if (IsStopped() || has_given_way) {
            is_kept_out = false;
            throw duckdb::InterruptException();
        }
    };
    for (const auto &[database, modification] : properties.modified_databases) {
        if (database != TEMP_CATALOG && !passes.contains(database)) {
            passes.emplace(database, precedence->EnterUndeclared(database, Token(), on_wait));
            is_kept_out = false;
        }
    }
}

//! DuckDB clears the interrupt flag as each query starts, so a stop that came just before would be lost.
void BackgroundSession::QueryBegin(duckdb::ClientContext &) {
    if ((IsStopped() || has_given_way) && !is_rolling_back) {
        context.Interrupt();
    }
}

void BackgroundSession::QueryEnd() {
    StopRequestsWithWork();
}

//! This is the one hook between the start of a query and its binding.
bool BackgroundSession::CanRequestRebind() {
    StopRequestsWithWork();
    return false;
}

duckdb::RebindQueryInfo BackgroundSession::OnExecutePrepared(duckdb::ClientContext &,
                                                             duckdb::PreparedStatementCallbackInfo &info,
                                                             duckdb::RebindQueryInfo) {
    StopRequestsWithWork();
    EnterForWrites(info.prepared_statement.properties);
    return duckdb::RebindQueryInfo::DO_NOT_REBIND;
}

void BackgroundSession::StopRequestsWithWork() {
    RefuseHttpRequestsOnce(
        context, [closing = closing, task = Token()] { return closing.stop_requested() || task.stop_requested(); });
}

} // namespace stoker
