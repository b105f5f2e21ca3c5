#include "executor/views/rewrite/standing.hpp"

#include "executor/host/compat/lake_transaction.hpp"
#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/source/table_reader.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/refresh/run_state_table.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/transaction/duck_transaction.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <fmt/format.h>

namespace stoker::rewrite {
namespace {

//! The tables that it reads, without the plain views.
std::vector<TableRef> TablesOf(duckdb::ClientContext &context, const BoundView &view) {
    auto tables = view.plan.bound.sources;
    std::erase_if(tables, [&](const TableRef &table) { return !table.IsGlob() && !FindTableEntry(context, table); });
    return tables;
}

std::vector<std::string> ReadTexts(TableReader &reader, duckdb::column_t column) {
    std::vector<std::string> live;
    const auto files = reader.ListFiles();
    for (size_t place = 0; place < files.size(); place++) {
        std::map<uint32_t, std::string> rows;
        reader.Scan(files[place], {column}, [&](duckdb::DataChunk &chunk) {
            for (duckdb::idx_t row = 0; row < chunk.size(); row++) {
                rows.emplace(rows.size(), chunk.GetValue(0, row).ToString());
            }
        });
        reader.VisitDeleted(place, rows.size(), [&](uint32_t row) { rows.erase(row); });
        std::ranges::move(rows | std::views::values, std::back_inserter(live));
    }
    return live;
}

//! By a reader, since the session is in the middle of a statement and can run no other.
std::optional<RunState> ReadStateInLake(duckdb::ClientContext &context, const ViewDefinition &view) {
    for (const auto *schema : OWN_SCHEMAS) {
        const TableRef name{view.table.database_id, view.table.database, schema, StateTableName(view)};
        if (auto table = FindTableEntry(context, name)) {
            TableReader reader(context, *table);
            const auto rows = ReadTexts(reader, table->GetColumn("state").Logical().index);
            return rows.size() == 1 ? std::optional(DecodeRunState(rows[0], view.table)) : std::nullopt;
        }
    }
    return std::nullopt;
}

int64_t FirstNewRow(const RunState &state, const TableRef &table) {
    const auto *kept = state.maintenance && state.maintenance->state ? &*state.maintenance->state : nullptr;
    // A checkpoint renumbers the rows of a table that has gaps.
    if (!kept || kept->marks.size() != 1 ||
        kept->marks.begin()->second.next_row_id != kept->marks.begin()->second.rows) {
        throw Unusable(fmt::format("it is behind {}, whose new rows cannot be told from the old", table.Display()));
    }
    return kept->marks.begin()->second.next_row_id;
}

} // namespace

void RequireCleanTransaction(duckdb::ClientContext &context, const BoundView &view) {
    auto tables = view.plan.bound.sources;
    tables.push_back(view.definition.table);
    std::erase_if(tables, [](const TableRef &table) { return table.IsGlob(); });
    for (const auto &table : tables) {
        auto &database = duckdb::Catalog::GetCatalog(context, table.database).GetAttached();
        if (table.IsInLake() && !LakeTransaction(context, database).Metadata().HasTransactions()) {
            throw Unusable(fmt::format("the catalog of {} has no transactions", table.database));
        }
        const bool has_written = table.IsInLake() ? LakeTransaction(context, database).HasChanges()
                                 : database.GetCatalog().IsDuckCatalog()
                                     ? duckdb::DuckTransaction::Get(context, database).ChangesMade()
                                     : duckdb::MetaTransaction::Get(context).ModifiedDatabase().get() == &database;
        if (has_written) {
            throw Unusable(fmt::format("this transaction has written to {}", table.database));
        }
    }
}

std::optional<Key> SnapshotKey(duckdb::ClientContext &context, const BoundView &view) {
    const auto &storage = view.definition.table;
    const auto is_beside = [&](const TableRef &table) { return table.database_id == storage.database_id; };
    if (!storage.IsInLake() || !std::ranges::all_of(view.plan.bound.sources, is_beside)) {
        return std::nullopt;
    }
    const auto snapshot = TransactionSnapshot(context, *view.table);
    const auto time = CommitTimeIfRestorable(context, *view.table, snapshot).value_or(TimePoint());
    return KeyOf(
        fmt::format("{} {} {}", view.table->catalog.GetAttached().oid, snapshot, time.time_since_epoch().count()));
}

Standing ReadStanding(duckdb::ClientContext &context, const ViewServices &services, const StateFinder &find_state,
                      const BoundView &view) {
    const auto &storage = view.definition.table;
    const auto tables = TablesOf(context, view);
    auto all = tables;
    all.push_back(storage);
    // First, so that the state in memory is no older than what this transaction sees.
    const auto versions = services.sources.VersionsIn(context, all);
    const auto state = storage.IsInLake() ? ReadStateInLake(context, view.definition) : find_state(view.definition.id);
    if (!state || state->view_id != view.definition.id || state->run == 0 || !state->written) {
        throw Unusable(state && state->run == 0 ? "it has never been refreshed" : "it is being refreshed or replaced");
    }
    if (state->meaning != view.plan.meaning) {
        throw Unusable("it was computed under other settings or definitions than this session's");
    }
    if (!state->stand_ins.empty()) {
        throw Unusable("it is ahead of a view that it reads");
    }
    const auto change = [&](const TableRef &table, const Version &then) {
        const auto &now = versions.at(table.Key());
        if (now.snapshot < then.snapshot && now.identity == then.identity) {
            throw Unusable("it was refreshed after this transaction began");
        }
        return services.sources.Of(table).Between(context, table, then, now, table.database_id == storage.database_id);
    };
    if (change(storage, *state->written) != Change::NONE) {
        throw Unusable("its table may have been written by something else");
    }
    Standing standing{state->meaning, versions.at(storage.Key()).row_count};
    for (const auto &table : tables) {
        const auto &then = state->reads.at(ReadKey(table, storage));
        auto &source = standing.sources.emplace_back(table, &services.sources.Of(table), then, versions.at(table.Key()),
                                                     change(table, then) != Change::NONE);
        if (!source.has_changed) {
            continue;
        }
        if (const auto obstacle = source.format->ObstacleToDelta(context, table, then, source.now); !obstacle.empty()) {
            throw Unusable("it is behind, and " + obstacle);
        }
        source.first_new_row = source.format == &services.sources.native ? FirstNewRow(*state, table) : 0;
    }
    if (storage.IsInLake()) {
        for (const auto &file : TableReader(context, *view.table).ListFiles()) {
            if (!file.IsInlined()) {
                standing.files.push_back(file.info.path);
            }
        }
    } else if (state->written_rows > 0 && state->method != "incremental") {
        // DuckDB's count includes the rows that earlier refreshes deleted.
        standing.rows = state->written_rows;
    } else if (state->maintenance && state->maintenance->state) {
        standing.rows = state->maintenance->state->view.rows;
    }
    return standing;
}

} // namespace stoker::rewrite
