#include "executor/source/native/native_source.hpp"

#include "common/sql_text.hpp"
#include "executor/source/table_entries.hpp"

#include <duckdb/catalog/catalog_entry/index_catalog_entry.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/storage/data_table.hpp>
#include <duckdb/transaction/duck_transaction.hpp>
#include <duckdb/transaction/duck_transaction_manager.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

//! In Version::row_count: for a table of another system, and for one whose size was not asked.
constexpr int64_t FOREIGN_ROWS = -1;
constexpr int64_t UNCOUNTED_ROWS = INT64_MAX;

} // namespace

NativeSource::NativeSource(duckdb::DatabaseInstance &instance, std::function<TimePoint()> now)
    : instance(instance), now(std::move(now)), log_id(duckdb::UUID::ToString(duckdb::UUID::GenerateRandomUUID())) {}

std::string NativeSource::IdentityOf(const duckdb::AttachedDatabase &database) const {
    return fmt::format("{}/{}", log_id, database.oid);
}

uint64_t NativeSource::LatestCommitOf(duckdb::AttachedDatabase &database) {
    return database.GetCatalog().IsDuckCatalog() ? duckdb::DuckTransactionManager::Get(database).GetLastCommit()
                                                 : ++foreign_commits;
}

ReadSet NativeSource::VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    ReadSet versions;
    for (const auto &table : tables) {
        auto entry = FindTableEntry(context, table);
        if (!entry) {
            continue;
        }
        auto &database = entry->ParentCatalog().GetAttached();
        auto &version = versions[table.Key()] = {IdentityOf(database)};
        const auto latest = log.Latest(database.oid, table);
        version.last_write = latest.serial;
        version.last_edit = latest.edit_serial;
        if (entry->IsDuckTable()) {
            version.snapshot = static_cast<int64_t>(duckdb::DuckTransaction::Get(context, database).start_time);
            // Deleted rows count until a checkpoint renumbers the rest.
            version.layout = entry->GetStorage().GetTotalRows();
            version.row_count = static_cast<int64_t>(*version.layout);
        } else {
            version.snapshot = static_cast<int64_t>(foreign_commits) + 1;
            version.row_count = FOREIGN_ROWS;
        }
    }
    return versions;
}

Change NativeSource::Between(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                             const Version &to, bool) {
    if (from.content && to.content) {
        return from.content == to.content ? Change::NONE : Change::MODIFIED;
    }
    if (from.identity != to.identity) {
        return Change::UNKNOWN;
    }
    const auto attachment = duckdb::Catalog::GetCatalog(context, table.database).GetAttached().oid;
    // First, since a write leaves this list only once it is in the log.
    const bool may_be_written = log.IsBeingWritten(table, false);
    // An extension can append with no statement, and then only the size shows it.
    const bool is_written = std::cmp_greater_equal(log.Latest(attachment, table).commit, from.snapshot) ||
                            to.last_write > from.last_write || to.row_count > from.row_count;
    return is_written ? Change::MODIFIED : may_be_written ? Change::UNKNOWN : Change::NONE;
}

std::string NativeSource::ObstacleToDelta(duckdb::ClientContext &context, const TableRef &table, const Version &from,
                                          const Version &to) {
    if (from.identity != to.identity) {
        return fmt::format("{} has no history from before it was attached", table.Display());
    }
    const auto attachment = duckdb::Catalog::GetCatalog(context, table.database).GetAttached().oid;
    const bool has_only_grown = !log.IsBeingWritten(table, true) && from.last_edit == to.last_edit &&
                                std::cmp_less(log.Latest(attachment, table).edit_commit, from.snapshot);
    return has_only_grown ? "" : fmt::format("{} is a DuckDB table, and has had more than appends", table.Display());
}

FirstChange NativeSource::FirstChangeAfter(const TableRef &table, const Version &version) const {
    const auto database = duckdb::DatabaseManager::Get(instance).GetDatabase(table.database);
    if (!database) {
        return {.is_known = false};
    }
    const bool is_comparable = version.identity == IdentityOf(*database);
    const auto time = log.FirstWriteAfter(database->oid, table, is_comparable ? version.snapshot - 1 : -1);
    return {time, is_comparable || time.has_value()};
}

bool NativeSource::NeedsContent(const Version &version) const {
    return version.row_count != FOREIGN_ROWS;
}

void NativeSource::NoteCommit(TableNews news) {
    if (const auto database = duckdb::DatabaseManager::Get(instance).GetDatabase(news.table.database)) {
        log.Note(database->oid, LatestCommitOf(*database), now(), std::move(news));
    }
}

std::optional<Version> NativeSource::NoteWrite(const TableRef &table, const std::optional<Version> &before) {
    const auto database = duckdb::DatabaseManager::Get(instance).GetDatabase(table.database);
    if (!database) {
        return std::nullopt;
    }
    const auto commit = LatestCommitOf(*database);
    const auto previous = log.Note(database->oid, commit, now(), {table, false, !before, true});
    const Version after{.identity = IdentityOf(*database),
                        .row_count = UNCOUNTED_ROWS,
                        .snapshot = static_cast<int64_t>(commit) + 1,
                        .last_write = UINT64_MAX};
    const bool has_other_writer =
        before && (before->identity != after.identity || std::cmp_greater_equal(previous, before->snapshot));
    return has_other_writer ? std::nullopt : std::optional(after);
}

TableFittings NativeSource::FittingsOf(duckdb::ClientContext &context, const TableRef &table,
                                       const std::vector<std::string> &dropped_columns) {
    TableFittings fittings;
    FindEntry(context, table)->ParentSchema().Scan(context, duckdb::CatalogType::INDEX_ENTRY, [&](auto &entry) {
        const auto &index = entry.template Cast<duckdb::IndexCatalogEntry>();
        std::vector<std::string> keys(index.parsed_expressions.size());
        std::ranges::transform(index.parsed_expressions, keys.begin(), [](auto &key) { return key->ToString(); });
        const auto key_list = fmt::format("({})", fmt::join(keys, "), ("));
        if (!EqualsIgnoringCase(index.GetTableName(), table.name) || MentionsAny(key_list, dropped_columns)) {
            return;
        }
        std::vector<std::string> options;
        for (const auto &[name, value] : index.options) {
            options.push_back(fmt::format("{} = {}", QuoteName(name), value.ToSQLString()));
        }
        fittings.after_rows.push_back(
            fmt::format("CREATE {}INDEX {} ON {} USING {} ({}){}", index.IsUnique() ? "UNIQUE " : "",
                        QuoteName(index.name), table.Sql(), QuoteName(index.index_type), key_list,
                        options.empty() ? "" : fmt::format(" WITH ({})", fmt::join(options, ", "))));
        if (!index.comment.IsNull()) {
            const TableRef name{table.database_id, table.database, table.schema, index.name};
            fittings.after_rows.push_back(
                fmt::format("COMMENT ON INDEX {} IS {}", name.Sql(), index.comment.ToSQLString()));
        }
    });
    return fittings;
}

} // namespace stoker
