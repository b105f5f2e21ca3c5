#include "executor/store/definition_tables.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/errors.hpp"
#include "executor/store/store_session.hpp"

#include <fmt/ranges.h>

#include <map>

namespace stoker {

namespace {

constexpr const char *VERSION_TABLE = "store_version";
constexpr const char *DEFINITIONS_TABLE = "definitions";
//! A process that is further behind than this reads everything again.
constexpr uint64_t ERASED_ROWS_KEPT_FOR_VERSIONS = 1000;
constexpr uint64_t VERSIONS_BETWEEN_PURGES = 100;

void CreateTables(StoreSession &session) {
    auto transaction = session.Begin();
    session.LockForCreating();
    session.Write(fmt::format("CREATE SCHEMA IF NOT EXISTS {}", session.Schema()));
    // No IF NOT EXISTS: a process that lost the race must not add a second version row.
    session.Write(fmt::format("CREATE TABLE {0} (format BIGINT NOT NULL, version BIGINT NOT NULL);"
                              "CREATE TABLE {1} (kind TEXT NOT NULL, key TEXT NOT NULL, version BIGINT NOT NULL, "
                              "body TEXT);"
                              "INSERT INTO {0} VALUES ({2}, 0)",
                              session.Table(VERSION_TABLE), session.Table(DEFINITIONS_TABLE), STORE_FORMAT));
    transaction.Commit();
}

void EnsureTables(StoreSession &session) {
    try {
        if (!session.HasTable(VERSION_TABLE)) {
            CreateTables(session);
        }
    } catch (const std::exception &) {
        if (!session.HasTable(VERSION_TABLE)) {
            throw;
        }
    }
}

std::string WriteStatements(const StoreSession &session, uint64_t version,
                            const std::vector<StoredDefinition> &changes) {
    // A plan may change one key twice. The last change counts.
    std::map<std::string, std::map<std::string, std::string>> bodies_by_kind;
    for (const auto &change : changes) {
        const auto body = change.body ? session.Text(*change.body) : "NULL";
        bodies_by_kind[session.Text(change.kind)][session.Text(change.key)] = body;
    }
    const auto table = session.Table(DEFINITIONS_TABLE);
    std::string statements;
    std::vector<std::string> rows;
    for (const auto &[kind, bodies] : bodies_by_kind) {
        std::vector<std::string_view> keys;
        for (const auto &[key, body] : bodies) {
            keys.emplace_back(key);
            rows.push_back(fmt::format("({}, {}, {}, {})", kind, key, version, body));
        }
        statements +=
            fmt::format("DELETE FROM {} WHERE kind = {} AND key IN ({});", table, kind, fmt::join(keys, ", "));
    }
    if (version > ERASED_ROWS_KEPT_FOR_VERSIONS && version % VERSIONS_BETWEEN_PURGES == 0) {
        statements += fmt::format("DELETE FROM {} WHERE body IS NULL AND version < {};", table,
                                  version - ERASED_ROWS_KEPT_FOR_VERSIONS);
    }
    return statements + fmt::format("INSERT INTO {} VALUES {}", table, fmt::join(rows, ", "));
}

} // namespace

DefinitionTables::DefinitionTables(Connections &connections, std::string database, bool is_postgres)
    : connections(connections), database(std::move(database)), is_postgres(is_postgres) {}

uint64_t DefinitionTables::ReadVersion(StoreSession &session) const {
    const auto result = session.Read("SELECT format, version FROM " + session.Table(VERSION_TABLE));
    if (result->RowCount() != 1) {
        throw SqlError("the store is damaged: {} should have one row, and has {}", session.Table(VERSION_TABLE),
                       result->RowCount());
    }
    if (const auto format = result->GetValue(0, 0).GetValue<int64_t>(); format > STORE_FORMAT) {
        throw SqlError("the definitions in {} have format {}, and Stoker {} reads only up to format {}. They were left "
                       "untouched: upgrade Stoker to use them",
                       QuoteName(database), format, STOKER_VERSION, STORE_FORMAT);
    }
    return result->GetValue(1, 0).GetValue<uint64_t>();
}

std::optional<StoredChanges> DefinitionTables::ReadSince(uint64_t version, const std::stop_token &stop) {
    StoreSession session(connections, database, is_postgres, stop);
    // In PostgreSQL looking costs a round trip, so look again only after a failure.
    if (!(std::exchange(tables_seen, false) && is_postgres) && !session.HasTable(VERSION_TABLE)) {
        return version == 0 ? std::nullopt : std::optional(StoredChanges{0, true, {}});
    }
    auto transaction = session.Begin();
    StoredChanges changes{ReadVersion(session)};
    if (changes.version != version) {
        // A lower version means that the store was restored from a backup.
        changes.is_complete = changes.version < version || changes.version - version > ERASED_ROWS_KEPT_FOR_VERSIONS;
        const auto result =
            session.Read(fmt::format("SELECT kind, key, body FROM {} WHERE version > {}",
                                     session.Table(DEFINITIONS_TABLE), changes.is_complete ? 0 : version));
        for (const auto &row : *result) {
            changes.definitions.push_back({row.GetValue<std::string>(0), row.GetValue<std::string>(1),
                                           row.IsNull(2) ? std::nullopt : std::optional(row.GetValue<std::string>(2))});
        }
    }
    transaction.Commit();
    tables_seen = true;
    return changes.version == version ? std::nullopt : std::optional(std::move(changes));
}

bool DefinitionTables::TryWrite(uint64_t version, const std::vector<StoredDefinition> &changes,
                                const std::stop_token &stop) {
    StoreSession session(connections, database, is_postgres, stop);
    if (!std::exchange(tables_seen, false)) {
        EnsureTables(session);
    }
    try {
        auto transaction = session.Begin();
        // Writing first takes the row's lock, so the version read next is exact at any isolation level.
        session.Write(fmt::format("UPDATE {} SET version = version + 1", session.Table(VERSION_TABLE)));
        if (ReadVersion(session) != version + 1) {
            return false;
        }
        session.Write(WriteStatements(session, version + 1, changes));
        transaction.Commit();
    } catch (const std::exception &error) {
        if (IsConflict(error)) {
            return false;
        }
        throw;
    }
    tables_seen = true;
    return true;
}

} // namespace stoker
