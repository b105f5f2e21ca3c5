#include "executor/views/hooks/write_watcher.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_definition.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/plugin/user_error.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/databases.hpp"
#include "executor/views/hooks/statement_writes.hpp"
#include "executor/views/view_service.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

#include <set>

namespace stoker {

namespace {

using Kind = StatementWrite::Kind;

constexpr const char *WATCHER_STATE = "stoker_write_watcher";

std::optional<TableRef> Resolve(const StatementWrite &write, const Runtime &runtime) {
    const auto database = runtime.Services().databases.FindByAlias(write.database);
    return database ? std::optional(TableRef{database->id, database->alias, write.schema, write.name}) : std::nullopt;
}

void RefuseIfOnView(const StatementWrite &write, const CatalogSnapshot &catalog, const Runtime &runtime) {
    const auto table = write.name.empty() ? std::nullopt : Resolve(write, runtime);
    const auto *view = table ? catalog.FindView(*table) : nullptr;
    if (!view) {
        return;
    }
    const auto name = table->Display();
    switch (write.kind) {
    case Kind::ROWS:
        throw SqlError("{} is a materialized view, and only its refreshes write to it. Change its sources, and run "
                       "REFRESH MATERIALIZED VIEW",
                       name);
    case Kind::ALTER:
        throw SqlError("{} is a materialized view. Use ALTER MATERIALIZED VIEW to rename it or change its query", name);
    case Kind::CREATE:
        throw SqlError("{} is a materialized view. Drop it first, or use CREATE OR REPLACE MATERIALIZED VIEW", name);
    case Kind::DROP:
        if (const auto users = UsersOf(catalog, *view); !users.empty()) {
            throw SqlError(
                "materialized view {} is used by {}. Drop those first, or use DROP MATERIALIZED VIEW ... CASCADE", name,
                ListViews(users));
        }
        break;
    case Kind::DEFINITIONS:
        break;
    }
}

//! What one connection's transaction has written.
class WriteWatcher final : public duckdb::ClientContextState {
public:
    void NoteStatement(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan) {
        changes_databases = changes_databases || ChangesDatabases(plan);
        const auto statement_writes = WritesOf(context, plan);
        if (statement_writes.empty()) {
            return;
        }
        if (const auto runtime = FindRuntime(*context.db)) {
            const auto catalog = runtime->Catalog();
            if (!catalog_at_drop && std::ranges::count(statement_writes, Kind::DROP, &StatementWrite::kind) > 0) {
                catalog_at_drop = catalog;
            }
            for (size_t i = 0; !catalog->views.empty() && i < statement_writes.size(); i++) {
                RefuseIfOnView(statement_writes[i], *catalog, *runtime);
            }
        }
        // Even with no views: one may be created before this transaction commits.
        writes.insert(statement_writes.begin(), statement_writes.end());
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
        const auto catalog_before = std::exchange(catalog_at_drop, nullptr);
        const bool changed_databases = std::exchange(changes_databases, false);
        // Preparing a statement binds it, and writes nothing.
        if (!transaction.ModifiedDatabase()) {
            committed.clear();
        }
        const auto runtime = committed.empty() && !changed_databases ? nullptr : FindRuntime(*context.db);
        if (!runtime || runtime->Catalog()->views.empty()) {
            return;
        }
        try {
            if (changed_databases) {
                runtime->Views().DatabasesChanged();
            }
            Announce(committed, catalog_before.get(), *runtime);
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
            // The commit has happened and must not seem to fail. A view whose table is gone says so in its status.
        }
    }

    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &context) override {
        writes.clear();
        catalog_at_drop = nullptr;
        // A rollback does not undo a DETACH, and does undo an ATTACH.
        if (const auto runtime = std::exchange(changes_databases, false) ? FindRuntime(*context.db) : nullptr) {
            runtime->Views().DatabasesChanged();
        }
    }
    using ClientContextState::TransactionRollback;

private:
    //! Only a new bind shows which table it writes. Without views, that is not worth its cost.
    duckdb::RebindQueryInfo NotePrepared(duckdb::ClientContext &context,
                                         const duckdb::PreparedStatementData &prepared) {
        const auto type = prepared.statement_type;
        if (type == duckdb::StatementType::ATTACH_STATEMENT || type == duckdb::StatementType::DETACH_STATEMENT) {
            changes_databases = true;
        }
        const auto &modified = prepared.properties.modified_databases;
        const auto runtime = modified.empty() ? nullptr : FindRuntime(*context.db);
        if (runtime && !runtime->Catalog()->views.empty()) {
            return duckdb::RebindQueryInfo::ATTEMPT_TO_REBIND;
        }
        for (const auto &[database, how] : modified) {
            writes.insert({Kind::ROWS, database});
        }
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }

    static void Announce(const std::set<StatementWrite> &committed, const CatalogSnapshot *before_drop,
                         Runtime &runtime) {
        std::vector<TableRef> changed;
        std::vector<TableRef> dropped;
        for (const auto &write : committed) {
            const auto table = Resolve(write, runtime);
            if (table && LakeIdIn(table->database_id).empty()) {
                changed.push_back(*table);
            }
            if (table && write.kind == Kind::DROP) {
                dropped.push_back(*table);
            }
        }
        runtime.Views().TablesChanged(changed);
        if (before_drop) {
            runtime.Views().TablesDropped(dropped, *before_drop);
        }
    }

    std::set<StatementWrite> writes;
    //! As it was when the first DROP was bound.
    std::shared_ptr<const CatalogSnapshot> catalog_at_drop;
    bool changes_databases = false;
};

void WatchStatement(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    const auto watcher = input.context.registered_state->Get<WriteWatcher>(WATCHER_STATE);
    if (!watcher || !statement.plan) {
        return;
    }
    try {
        watcher->NoteStatement(input.context, *statement.plan);
    } catch (const SqlError &error) {
        ThrowForUser(error);
    }
}

} // namespace

void RegisterWriteWatcher(duckdb::ExtensionLoader &loader) {
    WatchConnections(loader, [](duckdb::ClientContext &context) {
        if (!IsBackground(context)) {
            context.registered_state->GetOrCreate<WriteWatcher>(WATCHER_STATE);
        }
    });
    duckdb::PlannerExtension hook;
    hook.post_bind_function = WatchStatement;
    duckdb::PlannerExtension::Register(duckdb::DBConfig::GetConfig(loader.GetDatabaseInstance()), hook);
}

} // namespace stoker
