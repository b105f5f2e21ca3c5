#include "executor/lookup/keyed_table.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/store/store.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {
namespace {

enum class Rival { NONE, WITH_THE_KEY, WITHOUT_THE_KEY };

//! The table that another statement has made since this one was analyzed.
Rival FindRival(const CreateIndexedTable &step, Connections &connections) {
    auto rival = Rival::NONE;
    if (step.is_replacing) {
        return rival;
    }
    try {
        connections.Open().WithContext([&](duckdb::ClientContext &context) {
            const auto &name = step.index.table;
            const duckdb::EntryLookupInfo wanted(duckdb::CatalogType::TABLE_ENTRY, name.name);
            auto entry = duckdb::Catalog::GetEntry(context, name.database, name.schema, wanted,
                                                   duckdb::OnEntryNotFound::RETURN_NULL);
            const auto has_column = [&](const std::string &column) {
                return entry->type == duckdb::CatalogType::TABLE_ENTRY &&
                       entry->Cast<duckdb::TableCatalogEntry>().ColumnExists(column);
            };
            if (entry) {
                rival = std::ranges::all_of(step.index.key_columns, has_column) ? Rival::WITH_THE_KEY
                                                                                : Rival::WITHOUT_THE_KEY;
            }
        });
    } catch (const std::exception &error) {
        LogFailure("could not tell whether another statement has created " + step.index.table.Display(), error);
    }
    return rival;
}

//! Sets the table's index to `next`, or erases it, if `applies` accepts the one that is stored.
template <class Condition>
void SetIndex(Store &store, const TableRef &table, const LookupIndexDefinition *next, Condition applies) {
    store.Update([&](const CatalogSnapshot &catalog) -> std::vector<CatalogChange> {
        const auto *stored = catalog.FindLookupIndex(table);
        if (!applies(stored) || (stored && next ? *stored == *next : stored == next)) {
            return {};
        }
        return {next ? Put("replace", *next) : Erase(*stored)};
    });
}

} // namespace

void CreateKeyedTable(const CreateIndexedTable &step, const LookupServices &services, StatementContext &statement) {
    const auto &table = step.index.table;
    const auto create = [&] {
        auto connection = services.connections.Open(statement.stop);
        connection.Adopt(statement.session);
        connection.Query("BEGIN; " + step.sql + "; COMMIT");
    };
    // A table that is ours only for Flink's comments has no index to look after.
    if (step.index.key_columns.empty()) {
        create();
        return;
    }
    try {
        create();
    } catch (const std::exception &) {
        // A rival with this key may have stored the very same index, which is then its own.
        auto rival = FindRival(step, services.connections);
        if (rival != Rival::WITH_THE_KEY) {
            SetIndex(services.store, table, step.previous_index.get(),
                     [&](const auto *stored) { return stored && *stored == step.index; });
            rival = FindRival(step, services.connections);
            if (rival == Rival::WITH_THE_KEY) {
                SetIndex(services.store, table, &step.index, [](const auto *stored) { return !stored; });
            }
        }
        if (rival == Rival::NONE || !step.may_exist) {
            throw;
        }
        return;
    }
    // A rival that failed may have changed the index, and the statement that made the table has the last word.
    SetIndex(services.store, table, &step.index, [](const auto *) { return true; });
}

} // namespace stoker
