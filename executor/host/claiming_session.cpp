#include "executor/host/claiming_session.hpp"

#include "common/log.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/open_transactions.hpp"

#include <fmt/format.h>

namespace stoker {

namespace {

using SteadyClock = std::chrono::steady_clock;

//! How long an idle transaction that has only read a SQLite lake keeps our commits out, in case it goes on to write.
constexpr std::chrono::seconds READER_LAPSE{10};

thread_local std::weak_ptr<ClaimingSession> thread_session;

std::vector<std::string> NamesOf(const AttachedDatabases &databases) {
    std::vector<std::string> names;
    std::ranges::transform(databases, std::back_inserter(names), [](const auto &one) { return one->GetName(); });
    return names;
}

std::string Reason(std::string_view action, const AttachedDatabases &databases) {
    const auto lake = std::ranges::find_if(databases, [](const auto &database) { return IsLake(*database); });
    return fmt::format("a user's {} {}", action, (lake == databases.end() ? databases.front() : *lake)->GetName());
}

} // namespace

ClaimingSession::ClaimingSession(duckdb::ClientContext &context)
    : context(context.shared_from_this()), precedence(Precedence::Of(*context.db)),
      transactions(InstanceState<OpenTransactions>(*context.db)) {}

std::shared_ptr<ClaimingSession> ClaimingSession::OnThisThread() {
    return thread_session.lock();
}

void ClaimingSession::NoteOnThisThread() {
    thread_session = weak_from_this();
}

std::function<void()> ClaimingSession::StopCheck() const {
    return [this] {
        if (const auto running = context.lock(); running && running->IsInterrupted()) {
            throw duckdb::InterruptException();
        }
    };
}

Claim ClaimingSession::ClaimWhole(const AttachedDatabases &databases, std::string_view action) {
    transactions->DeclareReads(databases);
    auto claim = precedence->Stake(
        {.databases = NamesOf(databases), .session = this, .reason = Reason(fmt::format("{} of", action), databases)},
        StopCheck());
    transactions->AwaitBackground(databases, StopCheck());
    return claim;
}

Claim ClaimingSession::ClaimSqlite(const AttachedDatabases &databases, bool has_log) {
    auto claim = precedence->Stake({.databases = NamesOf(databases),
                                    .readers = has_log || cannot_write ? Readers::ALLOWED : Readers::EXCLUDED_LATER,
                                    .session = this,
                                    .reason = Reason("open transaction on", databases),
                                    .may_lapse = has_log},
                                   StopCheck());
    has_claimed_sqlite = true;
    RenewLapse();
    return claim;
}

void ClaimingSession::ExcludeReaders(Claim &claim, const AttachedDatabases &databases) {
    transactions->DeclareReads(databases);
    claim.ExcludeReaders(StopCheck());
    transactions->AwaitBackground(databases, StopCheck());
}

void ClaimingSession::ClaimAgainstUpkeep(const void *connection, const AttachedDatabases &databases) {
    auto names = NamesOf(databases);
    std::ranges::transform(names, names.begin(), UpkeepOf);
    auto claim = precedence->Stake(
        {.databases = std::move(names), .session = this, .reason = Reason("open write to", databases)}, StopCheck());
    const Lock lock(mutex);
    upkeep_claims.emplace(connection, std::move(claim));
}

void ClaimingSession::EndUpkeepClaims(const void *connection) {
    const Lock lock(mutex);
    std::erase_if(upkeep_claims, [&](const auto &entry) { return !connection || entry.first == connection; });
}

void ClaimingSession::AwaitRelease(const AttachedDatabases &detached, duckdb::MetaTransaction *own) {
    transactions->AwaitRelease(detached, own, StopCheck());
}

void ClaimingSession::BeginMaintenance(const duckdb::shared_ptr<duckdb::AttachedDatabase> &lake) {
    Lock lock(mutex);
    if (maintenance.contains(lake->GetName())) {
        return;
    }
    lock.unlock();
    const auto databases = WithItsCatalog(lake);
    Maintenance begun{NamesOf(databases), ClaimWhole(databases, "maintenance")};
    lock.lock();
    maintenance.emplace(lake->GetName(), std::move(begun));
}

void ClaimingSession::EndMaintenance(const std::string &metadata_name) {
    const Lock lock(mutex);
    std::erase_if(maintenance, [&](const auto &entry) {
        return metadata_name.empty() || std::ranges::count(entry.second.databases, metadata_name) > 0;
    });
}

void ClaimingSession::NoteIntent(bool has_only_read_p, bool cannot_write_p) {
    has_only_read = has_only_read_p;
    cannot_write = cannot_write_p;
    RenewLapse();
}

void ClaimingSession::RenewLapse() {
    if (has_claimed_sqlite) {
        precedence->SetLapse(this, has_only_read ? std::optional(SteadyClock::now() + READER_LAPSE) : std::nullopt);
    }
}

void ClaimingSession::LapseNow() {
    precedence->SetLapse(this, SteadyClock::now());
}

void ClaimWithoutThrowing(const std::function<void()> &claim) {
    try {
        claim();
    } catch (const std::exception &error) {
        if (!IsInterrupt(error)) {
            LogFailure("could not make background work give way", error);
        }
    }
}

} // namespace stoker
