#include "executor/host/compat/lake_maintenance_call.hpp"

#include "common/backoff.hpp"
#include "executor/host/compat/lake_commit_guard.hpp"
#include "executor/host/errors.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/statement/call_statement.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {

namespace {

using namespace std::chrono_literals;
using Rows = MaintenanceCall::Rows;

constexpr const char *STATE_KEY = "stoker_lake_maintenance";
//! With the write turn, only another maintenance call, or a lock that is held for long, can fail a try.
constexpr int64_t MAX_TRIES_IN_TURN = 6;
constexpr Backoff BACKOFF{10ms, 500ms};

duckdb::unique_ptr<duckdb::SQLStatement> StatementOf(const MaintenanceCall &call) {
    duckdb::vector<duckdb::unique_ptr<duckdb::ParsedExpression>> arguments;
    for (const auto &value : call.arguments) {
        arguments.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(value));
    }
    for (const auto &[name, value] : call.named_arguments) {
        arguments.emplace_back(duckdb::make_uniq<duckdb::ConstantExpression>(value))->SetAlias(name);
    }
    auto statement = duckdb::make_uniq<duckdb::CallStatement>();
    statement->function = duckdb::make_uniq<duckdb::FunctionExpression>(SYSTEM_CATALOG, DEFAULT_SCHEMA, call.function,
                                                                        std::move(arguments));
    statement->query = statement->ToString();
    return statement;
}

bool IsLostRace(const std::exception &error) {
    const duckdb::ErrorData data(error);
    // DuckLake overlooks the failure of some of its statements, and then only the next one shows that there was one.
    const bool is_aborted = data.RawMessage().find("Current transaction is aborted") != std::string::npos;
    return data.Type() != duckdb::ExceptionType::CATALOG && data.Type() != duckdb::ExceptionType::BINDER &&
           (is_aborted || IsConflict(error));
}

class Runner {
public:
    Runner(duckdb::ClientContext &session, duckdb::AttachedDatabase &lake)
        : session(session), lake(lake), connection(*session.db) {
        auto &context = *connection.context;
        context.registered_state->GetOrCreate<duckdb::ClientContextState>(STATE_KEY);
        context.config.user_settings = session.config.user_settings;
        context.config.enable_progress_bar = false;
        duckdb::ClientData::Get(context).catalog_search_path->Set(
            duckdb::ClientData::Get(session).catalog_search_path->GetSetPaths(),
            duckdb::CatalogSetPathType::SET_DIRECTLY);
    }

    Rows Run(const MaintenanceCall &call) {
        try {
            return Execute(call);
        } catch (const std::exception &error) {
            if (!IsLostRace(error)) {
                throw;
            }
        }
        const bool compacts_lake = call.arguments.size() == 1 && (call.function == "ducklake_merge_adjacent_files" ||
                                                                  call.function == "ducklake_rewrite_data_files");
        return compacts_lake ? RunForEachTable(call) : RunInTurn(call);
    }

private:
    Rows RunForEachTable(const MaintenanceCall &call) {
        Rows rows;
        for (const auto &[schema, table] : Tables()) {
            auto part = call;
            part.arguments.emplace_back(table);
            part.named_arguments["schema"] = duckdb::Value(schema);
            try {
                std::ranges::move(Run(part), std::back_inserter(rows));
            } catch (const std::exception &error) {
                // A table that has been dropped or renamed meanwhile is left out.
                if (duckdb::ErrorData(error).Type() != duckdb::ExceptionType::CATALOG) {
                    throw;
                }
            }
        }
        return rows;
    }

    std::vector<std::pair<std::string, std::string>> Tables() {
        std::vector<std::pair<std::string, std::string>> tables;
        auto &context = *connection.context;
        context.RunFunctionInTransaction([&] {
            for (duckdb::SchemaCatalogEntry &schema : lake.GetCatalog().GetSchemas(context)) {
                schema.Scan(context, duckdb::CatalogType::TABLE_ENTRY, [&](const duckdb::CatalogEntry &entry) {
                    if (entry.type == duckdb::CatalogType::TABLE_ENTRY) {
                        tables.emplace_back(schema.name, entry.name);
                    }
                });
            }
        });
        return tables;
    }

    Rows RunInTurn(const MaintenanceCall &call) {
        WriteTurn turn(*connection.context);
        for (int64_t tries = 1;; tries++) {
            try {
                connection.BeginTransaction();
                connection.context->RunFunctionInTransaction([&] { turn.Take(lake); });
                auto rows = Execute(call);
                connection.Commit();
                return rows;
            } catch (const std::exception &error) {
                if (connection.HasActiveTransaction()) {
                    connection.Query("ROLLBACK");
                }
                if (tries == MAX_TRIES_IN_TURN || !IsLostRace(error)) {
                    throw;
                }
            }
            std::this_thread::sleep_for(BACKOFF.JitteredAfter(tries));
        }
    }

    Rows Execute(const MaintenanceCall &call) {
        if (session.IsInterrupted()) {
            throw duckdb::InterruptException();
        }
        const auto pending = connection.PendingQuery(StatementOf(call));
        for (auto step = duckdb::PendingExecutionResult::RESULT_NOT_READY;
             !pending->HasError() && !duckdb::PendingQueryResult::IsResultReady(step);) {
            if (session.IsInterrupted()) {
                connection.Interrupt();
            }
            step = pending->ExecuteTask();
            if (step == duckdb::PendingExecutionResult::BLOCKED ||
                step == duckdb::PendingExecutionResult::NO_TASKS_AVAILABLE) {
                std::this_thread::sleep_for(200us);
            }
        }
        const auto result = pending->HasError() ? nullptr : pending->Execute();
        if (!result || result->HasError()) {
            (result ? result->GetErrorObject() : pending->GetErrorObject()).Throw();
        }
        Rows rows;
        for (const auto &row : *result) {
            auto &values = rows.emplace_back();
            for (duckdb::idx_t column = 0; column < result->ColumnCount(); column++) {
                values.push_back(row.GetBaseValue(column));
            }
        }
        return rows;
    }

    duckdb::ClientContext &session;
    duckdb::AttachedDatabase &lake;
    duckdb::Connection connection;
};

//! After USE, looking the function up has read the lake. Without a write-ahead log, that reader would block the commit.
void ReleaseSqliteReader(duckdb::ClientContext &session, duckdb::AttachedDatabase &lake) {
    if (session.ActiveTransaction().TryGetTransaction(lake)) {
        const LakeTransaction transaction(session, lake);
        if (transaction.Metadata().kind == MetadataKind::SQLITE) {
            transaction.MetadataConnection().Commit();
            transaction.MetadataConnection().BeginTransaction();
        }
    }
}

} // namespace

Rows RunUntilCommitted(duckdb::ClientContext &session, const MaintenanceCall &call) {
    auto &lake = duckdb::Catalog::GetCatalog(session, call.arguments.at(0).ToString()).GetAttached();
    ReleaseSqliteReader(session, lake);
    return Runner(session, lake).Run(call);
}

bool IsRunningMaintenance(duckdb::ClientContext &context) {
    return context.registered_state->Get<duckdb::ClientContextState>(STATE_KEY) != nullptr;
}

} // namespace stoker
