#include "executor/store/store_format.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/errors.hpp"
#include "executor/store/store_position.hpp"
#include "executor/store/store_session.hpp"

namespace stoker {

namespace {

void AllowReplication(StoreSession &session) {
    session.AllowReplication(VERSION_TABLE);
    session.AllowReplication(DEFINITIONS_TABLE);
}

void CreateTables(StoreSession &session) {
    auto transaction = session.Begin();
    session.LockForCreating();
    // No IF NOT EXISTS: a process that lost the race must not add a second version row.
    session.Write(fmt::format("CREATE TABLE {0} (format BIGINT NOT NULL, version BIGINT NOT NULL, digest BIGINT);"
                              "CREATE TABLE {1} (kind TEXT NOT NULL, key TEXT NOT NULL, version BIGINT NOT NULL, "
                              "body TEXT);"
                              "INSERT INTO {0} VALUES ({2}, 0, 0)",
                              session.Table(VERSION_TABLE), session.Table(DEFINITIONS_TABLE), STORE_FORMAT));
    AllowReplication(session);
    transaction.Commit();
}

//! The definitions stay as they are: format 2 reads the bodies of format 1.
void AddDigest(StoreSession &session) {
    const auto table = session.Table(VERSION_TABLE);
    auto transaction = session.Begin();
    // This holds off every writer. One that got in just before makes the update below a conflict.
    session.Write(fmt::format("ALTER TABLE {} ADD COLUMN IF NOT EXISTS digest BIGINT", table));
    AllowReplication(session);
    const auto position = StorePosition().After(0, ReadDefinitionsAfter(session, 0));
    session.Write(fmt::format("UPDATE {} SET format = 2, digest = {} WHERE format = 1", table, position.digest));
    transaction.Commit();
}

} // namespace

VersionRow ReadVersionRow(StoreSession &session) {
    // The condition always holds. It makes the read fail whenever the definitions could not be read either.
    const auto result = session.Read(fmt::format("SELECT * FROM {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE false)",
                                                 session.Table(VERSION_TABLE), session.Table(DEFINITIONS_TABLE)));
    if (result->RowCount() != 1 || result->ColumnCount() < 2) {
        throw SqlError("the store is damaged: {} should have one row with a format and a version, and has {} rows",
                       session.Table(VERSION_TABLE), result->RowCount());
    }
    VersionRow row{.format = result->GetValue(0, 0).GetValue<int64_t>()};
    if (row.format > STORE_FORMAT) {
        throw SqlError("the definitions in {} have format {}, and Stoker {} reads only up to format {}. They were left "
                       "untouched: upgrade Stoker to use them",
                       QuoteName(session.Database()), row.format, STOKER_VERSION, STORE_FORMAT);
    }
    row.version = result->GetValue(1, 0).GetValue<uint64_t>();
    if (row.format > 1 && result->ColumnCount() > 2 && !result->GetValue(2, 0).IsNull()) {
        row.digest = result->GetValue(2, 0).GetValue<int64_t>();
    }
    if (row.format != 1 && !row.digest) {
        throw SqlError("the store is damaged: {} has format {} and no digest", session.Table(VERSION_TABLE),
                       row.format);
    }
    return row;
}

std::vector<StoredDefinition> ReadDefinitionsAfter(StoreSession &session, uint64_t version) {
    const auto result = session.Read(
        fmt::format("SELECT kind, key, body FROM {} WHERE version > {}", session.Table(DEFINITIONS_TABLE), version));
    std::vector<StoredDefinition> definitions;
    for (const auto &row : *result) {
        definitions.push_back({row.GetValue<std::string>(0), row.GetValue<std::string>(1),
                               row.IsNull(2) ? std::nullopt : std::optional(row.GetValue<std::string>(2))});
    }
    return definitions;
}

void EnsureStoreTables(StoreSession &session) {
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

void MigrateStore(StoreSession &session) {
    try {
        AddDigest(session);
    } catch (const std::exception &error) {
        if (IsInterrupt(error) || IsConflict(error) || IsLockTimeout(error)) {
            throw;
        }
        throw SqlError("the definitions in {} have format 1, and could not be raised to format {}. The owner of "
                       "Stoker's tables must open them once. {}",
                       QuoteName(session.Database()), STORE_FORMAT, ErrorText(error));
    }
}

} // namespace stoker
