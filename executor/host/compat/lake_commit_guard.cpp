#include "executor/host/compat/lake_commit_guard.hpp"

#include "common/backoff.hpp"
#include "common/log.hpp"
#include "common/mutex.hpp"
#include "common/sql_error.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/lake_bounds.hpp"
#include "executor/host/compat/lake_commit.hpp"
#include "executor/host/compat/lake_conflicts.hpp"
#include "executor/host/compat/lake_delete_files.hpp"
#include "executor/host/compat/lake_statement.hpp"
#include "executor/host/compat/nested_query.hpp"
#include "executor/host/compat/table_function_call.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/planner_passes.hpp"

#include <duckdb/main/prepared_statement_data.hpp>

namespace stoker {

namespace {

using namespace std::chrono_literals;

constexpr const char *GUARD_KEY = "stoker_commit_guard";

//! What stands in for a server's locks, for the catalogs that only this database instance can write.
class PrivateCatalogs {
public:
    void SetTurn(const duckdb::ClientContext &session, const LakeMetadata &metadata) {
        const Lock lock(mutex);
        turns[&session] = metadata;
    }

    void EndTurn(const duckdb::ClientContext &session) {
        const Lock lock(mutex);
        turns.erase(&session);
        turn_ended.notify_all();
    }

    void AwaitTurn(const duckdb::ClientContext &session, const LakeMetadata &metadata) {
        Lock lock(mutex);
        while (!turns.contains(&session) && !session.IsInterrupted() &&
               std::ranges::count(turns | std::views::values, metadata) > 0) {
            turn_ended.wait_for(lock, 20ms);
        }
    }

    //! Until then no snapshot id has been freed, which spares each commit a query.
    std::atomic<bool> has_seen_expiry{false};

private:
    Mutex mutex;
    std::condition_variable_any turn_ended;
    std::map<const duckdb::ClientContext *, LakeMetadata> turns STOKER_GUARDED_BY(mutex);
};

//! After a flush has committed, DuckLake drops the tables of inlined rows that it emptied. If that fails, as any write
//! to SQLite may, it takes the flush for failed and deletes its files. So we do each such write first, until it works.
void WriteAhead(duckdb::DatabaseInstance &database, const std::string &statement) {
    constexpr Backoff BACKOFF{2ms, 200ms};
    duckdb::Connection connection(database);
    for (int64_t failures = 1; failures <= 100; failures++) {
        const auto result = connection.Query(statement);
        if (!result->HasError() || !IsConflict(std::runtime_error(result->GetError()))) {
            return;
        }
        std::this_thread::sleep_for(BACKOFF.JitteredAfter(failures));
    }
}

//! The state of one metadata connection, which serves one lake transaction.
class CommitGuard final : public duckdb::ClientContextState {
public:
    CommitGuard(duckdb::ClientContext &session, const LakeTransaction &transaction, std::string data_path)
        : session(session), metadata(transaction.Metadata()), data_path(std::move(data_path)),
          read(transaction.Snapshot()), catalogs(InstanceState<PrivateCatalogs>(*session.db)) {}

    void QueryBegin(duckdb::ClientContext &context) override {
        if (is_checking) {
            return;
        }
        const auto &text = context.GetCurrentQuery();
        const LakeStatement statement(text, metadata);
        ends_batch = statement.ends_batch;
        recounts_table = statement.recounts_table;
        is_control = text == "ROLLBACK" || text == "BEGIN TRANSACTION";
        if (statement.expires_snapshots) {
            catalogs->has_seen_expiry = true;
        }
        if (statement.begins_batch) {
            commit_id = statement.begins_batch;
            catalogs->AwaitTurn(session, metadata);
        } else if (statement.is_maintenance_write && has_committed && metadata.kind == MetadataKind::SQLITE) {
            WriteAhead(*context.db, text);
        } else if (statement.is_maintenance_write && !commit_id) {
            early_writes.push_back(
                statement.clears_inlined_deletes ? fmt::format("{} WHERE begin_snapshot <= {}", text, read.id) : text);
        }
    }

    void QueryEnd(duckdb::ClientContext &context, duckdb::optional_ptr<duckdb::ErrorData> error) override {
        const auto recounted = std::exchange(recounts_table, std::nullopt);
        const bool is_batch_written = std::exchange(ends_batch, false) && commit_id;
        if (error || (!recounted && !is_batch_written)) {
            return;
        }
        is_checking = true;
        try {
            const LakeCommitInProgress commit{session, context, metadata, data_path, read, commit_id.value_or(0)};
            if (recounted) {
                bounds.Remember(commit, *recounted);
            } else {
                bounds.RestoreLost(commit);
            }
            // SQLite lets nobody commit during a transaction that goes on to write.
            if (is_batch_written && metadata.kind != MetadataKind::SQLITE) {
                Check(commit);
            }
        } catch (const std::exception &failure) {
            refusal = ErrorText(failure);
        }
        is_checking = false;
    }
    using ClientContextState::QueryEnd;

    // QueryEnd cannot fail its statement, so the next one fails as it is planned.
    bool CanRequestRebind() override { return refusal && !is_control; }
    duckdb::RebindQueryInfo OnFinalizePrepare(duckdb::ClientContext &, duckdb::PreparedStatementData &,
                                              duckdb::PreparedStatementMode) override {
        if (CanRequestRebind()) {
            throw duckdb::TransactionException(*refusal);
        }
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }

    void TransactionCommit(duckdb::MetaTransaction &, duckdb::ClientContext &) override {
        has_committed = true;
        RemoveFiles(&ReplacedFile::original);
    }

    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override {
        has_rolled_back = true;
        // DuckLake retries any error that speaks of a conflict. A final refusal then fails that try's first query.
        if (!is_refusal_final) {
            refusal.reset();
        }
        RemoveFiles(&ReplacedFile::replacement);
    }
    using ClientContextState::TransactionRollback;

private:
    void Check(const LakeCommitInProgress &commit) {
        if (IsBehindNewest(commit)) {
            refusal = "Transaction conflict - other transactions have committed since this one began";
            return;
        }
        if (!has_rolled_back) {
            return;
        }
        const LostRace race(commit);
        if (const auto conflict = FindMissedConflict(commit, race)) {
            refusal = "Transaction conflict - " + *conflict;
            is_refusal_final = true;
            return;
        }
        for (const auto &statement : early_writes) {
            QueryFromHook(commit.metadata_context, statement);
        }
        const auto deleted_files = [](const auto &table) { return table.second.deleted_files; };
        if (commit.id != read.id + 1 && std::ranges::any_of(race.own.tables, deleted_files)) {
            CorrectDeleteDates(commit, replaced_files);
        }
    }

    //! The commit holds its id, so no later one can appear from now on. Its own transaction cannot see the newest.
    [[nodiscard]] bool IsBehindNewest(const LakeCommitInProgress &commit) const {
        const auto select = fmt::format("SELECT snapshot_id FROM {} WHERE snapshot_id >= {} LIMIT 1",
                                        metadata.Table("ducklake_snapshot"), commit.id);
        if (metadata.kind == MetadataKind::DUCKDB) {
            return catalogs->has_seen_expiry && OpenBeside(commit.session).Native().Query(select)->RowCount() > 0;
        }
        bool is_behind = false;
        try {
            OpenBeside(commit.session).WithContext([&](duckdb::ClientContext &context) {
                is_behind = !CallTableFunction(context, metadata.QueryFunction(), {metadata.database, select}).empty();
            });
        } catch (const std::exception &error) {
            // The server may allow no further connection, which must not fail the commit.
            LogFailure("could not check a commit against the lake's newest snapshot", error);
        }
        return is_behind;
    }

    void RemoveFiles(std::string ReplacedFile::*path) {
        for (const auto &file : std::exchange(replaced_files, {})) {
            try {
                OpenBeside(session).WithContext([&](duckdb::ClientContext &context) {
                    duckdb::FileSystem::GetFileSystem(context).RemoveFile(file.*path);
                });
            } catch (const std::exception &error) {
                LogFailure("could not remove an unused delete file", error);
            }
        }
    }

    //! It outlives the lake transaction, and so every statement on this connection.
    duckdb::ClientContext &session;
    const LakeMetadata metadata;
    const std::string data_path;
    const LakeSnapshot read;
    const std::shared_ptr<PrivateCatalogs> catalogs;

    //! Of the statement that is running.
    bool ends_batch = false;
    std::optional<int64_t> recounts_table;
    bool is_control = false;
    bool is_checking = false;

    //! What a retry must repeat.
    std::vector<std::string> early_writes;
    //! Of the latest try. Nothing before the first.
    std::optional<int64_t> commit_id;
    bool has_rolled_back = false;
    bool has_committed = false;
    std::optional<std::string> refusal;
    bool is_refusal_final = false;
    std::vector<ReplacedFile> replaced_files;
    ColumnBounds bounds;
};

void GuardModifiedLakes(duckdb::ClientContext &session, const duckdb::StatementProperties &properties) {
    for (const auto &[alias, modification] : properties.modified_databases) {
        if (auto *lake = FindLake(session, alias)) {
            GuardCommit(session, *lake);
        }
    }
}

struct PreparedWrites final : duckdb::ClientContextState {
    duckdb::RebindQueryInfo OnExecutePrepared(duckdb::ClientContext &session,
                                              duckdb::PreparedStatementCallbackInfo &info,
                                              duckdb::RebindQueryInfo) override {
        GuardModifiedLakes(session, info.prepared_statement.properties);
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }
};

} // namespace

void GuardCommit(duckdb::ClientContext &session, duckdb::AttachedDatabase &lake) {
    try {
        const LakeTransaction transaction(session, lake);
        if (transaction.Metadata().HasTransactions()) {
            auto &states = *transaction.MetadataConnection().context->registered_state;
            // Making a guard can run a query, which needs the lock that GetOrCreate would hold.
            states.Insert(GUARD_KEY, duckdb::make_shared_ptr<CommitGuard>(session, transaction, DataPathOf(lake)));
        }
    } catch (const SqlError &error) {
        // Then we cannot follow the lake either, so no commit of ours races with this one.
        LogFailure("could not guard a lake's commit", error);
    }
}

void GuardLakeWrites(duckdb::DatabaseInstance &database) {
    RegisterPass(database, PostBindPass::GUARD_LAKE_MAINTENANCE,
                 [](duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &) {
                     GuardModifiedLakes(input.context, input.binder.GetStatementProperties());
                 });
}

void GuardPreparedLakeWrites(duckdb::ClientContext &session) {
    session.registered_state->GetOrCreate<PreparedWrites>("stoker_prepared_lake_writes");
}

WriteTurn::~WriteTurn() {
    InstanceState<PrivateCatalogs>(*session.db)->EndTurn(session);
}

void WriteTurn::Take(duckdb::AttachedDatabase &lake) {
    const LakeTransaction transaction(session, lake);
    const auto &metadata = transaction.Metadata();
    const auto snapshots = metadata.Table("ducklake_snapshot");
    auto &context = *transaction.MetadataConnection().context;
    // Either lock must come before the transaction's first read, which fixes what it sees.
    if (metadata.kind == MetadataKind::POSTGRES) {
        CallTableFunction(context, "postgres_execute",
                          {metadata.database, fmt::format("LOCK TABLE {} IN EXCLUSIVE MODE", snapshots)});
    } else if (metadata.kind == MetadataKind::SQLITE) {
        CallTableFunction(context, "sqlite_query",
                          {metadata.database, fmt::format("DELETE FROM {} WHERE 0 RETURNING snapshot_id", snapshots)});
    } else {
        InstanceState<PrivateCatalogs>(*session.db)->SetTurn(session, metadata);
    }
}

} // namespace stoker
