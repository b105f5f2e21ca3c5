#include "executor/views/hooks/write_watcher.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/host_hooks.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"
#include "executor/views/hooks/write_guard.hpp"
#include "executor/views/view_service.hpp"
#include "parser/scanner.hpp"

#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

#include <set>

namespace stoker {
namespace {

using Kind = StatementWrite::Kind;

constexpr const char *WATCHER_STATE = "stoker_write_watcher";

//! What one transaction has done.
struct Writes {
    std::set<StatementWrite> all;
    //! Those that end an unscheduled view.
    std::set<StatementWrite> of_unscheduled;
    //! As it was when the first DROP was bound.
    std::shared_ptr<const CatalogSnapshot> catalog_at_drop;
    //! Whether a statement has said that it changes a database. An extension can do so without one.
    bool has_planned_change = false;
    bool changes_databases = false;
    //! See WriteLog::Announce.
    std::shared_ptr<const std::vector<TableNews>> warning;
};

void Announce(Writes &writes, Runtime &runtime) {
    const auto &services = runtime.Services();
    std::vector<TableRef> dropped;
    std::vector<TableRef> dropped_unscheduled;
    std::vector<TableRef> replaced_unscheduled;
    bool has_news = writes.changes_databases;
    // A table's other writes sort before its appends, so no reader sees the latter alone.
    for (const auto &write : writes.all) {
        if (write.kind == Kind::DEFINITIONS) {
            services.sources.native.log.NoteRedefinition();
            has_news = true;
            continue;
        }
        // The feed finds a lake's writes, and asking for its id can cost a query.
        const bool needs_name = write.kind == Kind::DROP || writes.of_unscheduled.contains(write);
        const auto table =
            needs_name || services.databases.IsWithoutHistory(write.database) ? Resolve(write, runtime) : std::nullopt;
        if (!table) {
            continue;
        }
        if (!table->IsInLake()) {
            services.sources.native.NoteCommit({.table = *table,
                                                .is_newly_named = write.kind == Kind::CREATE,
                                                .is_append = write.kind == Kind::APPEND});
            const bool is_named = write.kind == Kind::CREATE;
            services.sources.remote.NoteCommit(*table, is_named || write.kind == Kind::DROP ? std::optional(is_named)
                                                                                            : std::nullopt);
            has_news = true;
        }
        if (needs_name) {
            auto &of_unscheduled = write.kind == Kind::DROP ? dropped_unscheduled : replaced_unscheduled;
            (writes.of_unscheduled.contains(write) ? of_unscheduled : dropped).push_back(*table);
        }
    }
    writes.warning.reset();
    if (writes.changes_databases) {
        services.feed.Wake();
        services.sources.remote.Review();
    }
    if (has_news && !runtime.Catalog()->views.empty()) {
        runtime.Views().SourcesChanged();
    }
    if (writes.catalog_at_drop) {
        runtime.Views().TablesDropped(dropped, *writes.catalog_at_drop, runtime.Stopping());
    }
    runtime.Views().ForgetUnscheduled(dropped_unscheduled, replaced_unscheduled, runtime.Stopping());
}

class WriteWatcher final : public duckdb::ClientContextState {
public:
    void NoteStatement(duckdb::ClientContext &context, duckdb::LogicalOperator &plan,
                       const duckdb::StatementProperties &properties) {
        writes.changes_databases = writes.changes_databases || ChangesDatabases(plan);
        writes.has_planned_change = writes.has_planned_change || !properties.modified_databases.empty();
        const auto statement_writes = WritesOf(context, plan);
        const auto runtime = statement_writes.empty() ? nullptr : FindRuntime(*context.db);
        if (runtime) {
            LetDropViewDropOurs(context, plan, *runtime);
        }
        for (const auto &write : statement_writes) {
            if (runtime && !writes.catalog_at_drop && write.kind == Kind::DROP) {
                writes.catalog_at_drop = runtime->Catalog();
            }
            if (runtime && GuardViews(context, write, *runtime)) {
                writes.of_unscheduled.insert(write);
            }
        }
        // Even with no views: one may be created before this transaction commits.
        writes.all.insert(statement_writes.begin(), statement_writes.end());
        if (!statement_writes.empty() && context.transaction.IsAutoCommit()) {
            WarnOfCommit(context);
        }
    }

    void QueryBegin(duckdb::ClientContext &context) override {
        if (!writes.all.empty() && Scanner(context.GetCurrentQuery()).Next().IsAnyOf({"COMMIT", "END"})) {
            WarnOfCommit(context);
        }
    }

    duckdb::RebindQueryInfo OnExecutePrepared(duckdb::ClientContext &context,
                                              duckdb::PreparedStatementCallbackInfo &info,
                                              duckdb::RebindQueryInfo) override {
        return NotePrepared(context, info.prepared_statement);
    }

    duckdb::RebindQueryInfo OnRebindPreparedStatement(duckdb::ClientContext &context,
                                                      duckdb::BindPreparedStatementCallbackInfo &info,
                                                      duckdb::RebindQueryInfo) override {
        return NotePrepared(context, info.prepared_statement);
    }

    void TransactionCommit(duckdb::MetaTransaction &transaction, duckdb::ClientContext &context) override {
        auto committed = std::exchange(writes, {});
        if (const auto modified = transaction.ModifiedDatabase(); !modified) {
            // Preparing a statement binds it, and writes nothing.
            KeepOnlyLastingChanges(committed);
        } else if (!committed.has_planned_change) {
            committed.all.insert({Kind::ROWS, modified->GetName()});
        }
        Tell(context, committed);
    }

    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &context) override {
        auto undone = std::exchange(writes, {});
        KeepOnlyLastingChanges(undone);
        Tell(context, undone);
    }
    using ClientContextState::TransactionRollback;

private:
    void WarnOfCommit(duckdb::ClientContext &context) {
        const auto runtime = FindRuntime(*context.db);
        auto tables = std::make_shared<std::vector<TableNews>>();
        for (const auto &write : writes.all) {
            if (write.kind != Kind::DEFINITIONS) {
                tables->push_back(
                    {.table = {{}, write.database, write.schema, write.name}, .is_append = write.kind == Kind::APPEND});
            }
        }
        if (runtime) {
            runtime->Services().sources.native.log.Announce(tables);
        }
        writes.warning = std::move(tables);
    }

    //! A SET and a DETACH hold whatever becomes of their transaction, and an ATTACH is undone by a rollback.
    static void KeepOnlyLastingChanges(Writes &done) {
        std::erase_if(done.all, [](const StatementWrite &write) { return write.kind != Kind::DEFINITIONS; });
        done.catalog_at_drop = nullptr;
    }

    static void Tell(duckdb::ClientContext &context, Writes &done) {
        const auto runtime = done.all.empty() && !done.changes_databases ? nullptr : FindRuntime(*context.db);
        try {
            if (runtime) {
                Announce(done, *runtime);
            }
        } catch (const std::exception &error) {
            // The commit has happened and must not seem to fail. A view whose table is gone says so in its status.
            LogFailure("could not tell the views of a commit", error);
        }
    }

    //! Only a new bind shows which table it writes. Without views, that is not worth its cost.
    duckdb::RebindQueryInfo NotePrepared(duckdb::ClientContext &context,
                                         const duckdb::PreparedStatementData &prepared) {
        const auto type = prepared.statement_type;
        if (type == duckdb::StatementType::ATTACH_STATEMENT || type == duckdb::StatementType::DETACH_STATEMENT) {
            writes.changes_databases = true;
        } else if (type == duckdb::StatementType::SET_STATEMENT) {
            writes.all.insert({Kind::DEFINITIONS});
        }
        const auto &modified = prepared.properties.modified_databases;
        const auto runtime = modified.empty() ? nullptr : FindRuntime(*context.db);
        if (runtime && (!runtime->Catalog()->views.empty() || type == duckdb::StatementType::DROP_STATEMENT)) {
            return duckdb::RebindQueryInfo::ATTEMPT_TO_REBIND;
        }
        for (const auto &[database, how] : modified) {
            writes.all.insert({Kind::ROWS, database});
        }
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }

    Writes writes;
};

void WatchStatement(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    auto &states = *input.context.registered_state;
    try {
        if (const auto watcher = ActsForUser(input.context) ? states.GetOrCreate<WriteWatcher>(WATCHER_STATE)
                                                            : states.Get<WriteWatcher>(WATCHER_STATE)) {
            watcher->NoteStatement(input.context, *statement.plan, input.binder.GetStatementProperties());
        }
    } catch (const SqlError &error) {
        ThrowForUser(error);
    }
}

} // namespace

void RegisterWriteWatcher(duckdb::ExtensionLoader &loader) {
    WatchConnections(loader.GetDatabaseInstance(), [](duckdb::ClientContext &context) {
        if (!IsBackground(context)) {
            context.registered_state->GetOrCreate<WriteWatcher>(WATCHER_STATE);
        }
    });
    RegisterPass(loader.GetDatabaseInstance(), PostBindPass::WATCH_WRITES, WatchStatement);
}

} // namespace stoker
