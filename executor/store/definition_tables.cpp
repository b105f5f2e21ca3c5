#include "executor/store/definition_tables.hpp"

#include "executor/host/errors.hpp"
#include "executor/store/store_format.hpp"
#include "executor/store/store_session.hpp"

#include <fmt/ranges.h>

#include <map>

namespace stoker {

namespace {

//! A process that is further behind than this reads everything again.
constexpr uint64_t ERASED_ROWS_KEPT_FOR_VERSIONS = 1000;
constexpr uint64_t VERSIONS_BETWEEN_PURGES = 100;
//! A migration conflicts with another process's, which the next read finds done, or with an older program's write.
constexpr int MAX_MIGRATION_CONFLICTS = 20;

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

//! `row` and the definitions must be read in one transaction.
std::optional<StoredChanges> ReadChanges(StoreSession &session, const VersionRow &row, const StorePosition &known) {
    if (row.version == known.version && row.digest == known.digest) {
        return std::nullopt;
    }
    if (row.digest && row.version > known.version && row.version - known.version <= ERASED_ROWS_KEPT_FOR_VERSIONS) {
        auto newer = ReadDefinitionsAfter(session, known.version);
        if (auto position = known.After(row.version, newer); position.digest == row.digest) {
            return StoredChanges{std::move(position), false, std::move(newer)};
        }
    }
    // This process is far behind, or the store was restored or replaced, or it has no digest to tell by.
    auto all = ReadDefinitionsAfter(session, 0);
    auto position = StorePosition().After(row.version, all);
    // After a repair by hand the stored digest no longer fits the rows. It still names this state, so it is kept.
    position.digest = row.digest.value_or(position.digest);
    if (position.version == known.version && position.digest == known.digest) {
        return std::nullopt;
    }
    return StoredChanges{std::move(position), true, std::move(all)};
}

} // namespace

DefinitionTables::DefinitionTables(Connections &connections, std::string database, bool is_postgres)
    : connections(connections), database(std::move(database)), is_postgres(is_postgres) {}

std::optional<StoredChanges> DefinitionTables::ReadSince(const StorePosition &known, const std::stop_token &stop) {
    StoreSession session(connections, database, is_postgres, stop);
    // In PostgreSQL looking costs a round trip, so look again only after a failure.
    if (!(std::exchange(tables_seen, false) && is_postgres) && !session.HasTable(VERSION_TABLE)) {
        return known.version == 0 ? std::nullopt : std::optional(StoredChanges{.is_complete = true});
    }
    for (int conflicts = 0;;) {
        {
            auto transaction = session.Begin();
            const auto row = ReadVersionRow(session);
            if (row.format == STORE_FORMAT || !session.MayUpdate(VERSION_TABLE)) {
                auto changes = ReadChanges(session, row, known);
                transaction.Commit();
                tables_seen = true;
                return changes;
            }
        }
        try {
            MigrateStore(session);
        } catch (const std::exception &error) {
            if (!IsConflict(error) || ++conflicts == MAX_MIGRATION_CONFLICTS) {
                throw;
            }
        }
    }
}

std::optional<StorePosition> DefinitionTables::TryWrite(const StorePosition &known,
                                                        const std::vector<StoredDefinition> &changes) {
    // No stop token: a commit that is interrupted may have happened all the same.
    StoreSession session(connections, database, is_postgres, {});
    if (!std::exchange(tables_seen, false)) {
        EnsureStoreTables(session);
    }
    auto next = known.After(known.version + 1, changes);
    const auto table = session.Table(VERSION_TABLE);
    try {
        auto transaction = session.Begin();
        if (is_postgres) {
            // Writing first takes the row's lock, so the row read next is exact at any isolation level.
            session.Write(fmt::format("UPDATE {} SET version = version", table));
        }
        const auto row = ReadVersionRow(session);
        if (row.version != known.version || row.digest != known.digest) {
            return std::nullopt;
        }
        // After an UPDATE, DuckDB refuses a user's CHECKPOINT until every older transaction has ended.
        const auto advance =
            is_postgres ? fmt::format("UPDATE {} SET version = {}, digest = {}", table, next.version, next.digest)
                        : fmt::format("DELETE FROM {0}; INSERT INTO {0} VALUES ({1}, {2}, {3})", table, row.format,
                                      next.version, next.digest);
        session.Write(fmt::format("{}; {}", advance, WriteStatements(session, next.version, changes)));
        transaction.Commit();
    } catch (const std::exception &error) {
        if (IsConflict(error)) {
            return std::nullopt;
        }
        throw;
    }
    tables_seen = true;
    return next;
}

} // namespace stoker
