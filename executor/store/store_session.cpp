#include "executor/store/store_session.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/store/own_schema.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/error_data.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {

namespace {

//! An interrupt waits for the server's answer, and a frozen process would keep its row locks: the timeouts bound both.
//! The wait for a lock is short, so that one locked table does not hold up the heartbeats and the metrics behind it.
constexpr std::string_view POSTGRES_TIMEOUTS = "SET LOCAL statement_timeout = '15s'; SET LOCAL lock_timeout = '1s'; "
                                               "SET LOCAL idle_in_transaction_session_timeout = '8s';";
//! "stoker" in ASCII.
constexpr int64_t CREATION_LOCK = 0x73746F6B6572;

} // namespace

StoreSession::StoreSession(Connections &connections, std::string database_p, bool is_postgres, std::stop_token stop)
    : connection(connections.Open(std::move(stop))), database(std::move(database_p)), is_postgres(is_postgres) {
    const auto attached = duckdb::DatabaseManager::Get(connections.Database()).GetDatabase(database);
    if (!attached) {
        throw SqlError("Stoker keeps its definitions in database {}, which is not attached. Attach it, or set "
                       "stoker_store to another",
                       QuoteName(database));
    }
    if (is_postgres && attached->GetCatalog().GetCatalogType() != "postgres") {
        throw SqlError("stoker_store names {}, which is not a PostgreSQL database", QuoteName(database));
    }
    is_read_only = attached->IsReadOnly();
    if (is_postgres) {
        schema = QuoteName(schema_name);
    } else {
        schema_name = OwnSchema(connection, database);
        schema = QuoteName(database) + "." + QuoteName(schema_name);
    }
}

std::string StoreSession::Text(std::string_view text) const {
    if (!is_postgres) {
        return QuoteString(text);
    }
    // An escape string means the same whatever the server's standard_conforming_strings.
    return "E" + QuoteString(duckdb::StringUtil::Replace(std::string(text), "\\", "\\\\"));
}

std::string StoreSession::Table(std::string_view name) const {
    return fmt::format("{}.{}", schema, name);
}

bool StoreSession::HasTable(const std::string &name) {
    if (is_postgres) {
        const auto query = fmt::format("SELECT to_regclass({}) IS NOT NULL AS found", QuoteString(Table(name)));
        return Read(query)->GetValue(0, 0).GetValue<bool>();
    }
    bool found = false;
    connection.WithContext([&](duckdb::ClientContext &context) {
        found = static_cast<bool>(duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(
            context, database, schema_name, name, duckdb::OnEntryNotFound::RETURN_NULL));
    });
    return found;
}

bool StoreSession::MayUpdate(std::string_view table) {
    if (is_read_only || !is_postgres) {
        return !is_read_only;
    }
    const auto query = fmt::format("SELECT has_table_privilege({}, 'UPDATE') AND "
                                   "current_setting('transaction_read_only') = 'off' AS allowed",
                                   QuoteString(Table(table)));
    return Read(query)->GetValue(0, 0).GetValue<bool>();
}

Transaction StoreSession::Begin() {
    needs_timeouts = true;
    return Transaction(connection);
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> StoreSession::Read(const std::string &query) {
    if (!is_postgres) {
        return connection.Query(query);
    }
    if (needs_timeouts) {
        ExecuteInPostgres("");
    }
    return connection.Query(fmt::format("FROM postgres_query({}, {})", QuoteString(database), QuoteString(query)));
}

void StoreSession::Write(const std::string &statements) {
    if (is_read_only) {
        throw SqlError("Stoker keeps its definitions in database {}, which is read-only", QuoteName(database));
    }
    if (!is_postgres) {
        connection.Query(statements);
        return;
    }
    ExecuteInPostgres(statements);
}

void StoreSession::ExecuteInPostgres(const std::string &statements) {
    const auto text = fmt::format("{}{}", std::exchange(needs_timeouts, false) ? POSTGRES_TIMEOUTS : "", statements);
    connection.Query(fmt::format("CALL postgres_execute({}, {})", QuoteString(database), QuoteString(text)));
}

void StoreSession::LockForCreating() {
    if (is_postgres) {
        Write(fmt::format("SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({})", CREATION_LOCK));
        // Even with IF NOT EXISTS, PostgreSQL asks for the right to create schemas, which the schema's owner may lack.
        const auto query = fmt::format("SELECT to_regnamespace({}) IS NOT NULL AS found", QuoteString(schema));
        if (Read(query)->GetValue(0, 0).GetValue<bool>()) {
            return;
        }
    }
    Write("CREATE SCHEMA IF NOT EXISTS " + schema);
}

void StoreSession::AllowReplication(std::string_view table) {
    if (is_postgres) {
        Write(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", Table(table)));
    }
}

bool IsLockTimeout(const std::exception &error) {
    // PostgreSQL's code for it does not reach us.
    return duckdb::ErrorData(error).RawMessage().find("due to lock timeout") != std::string::npos;
}

} // namespace stoker
