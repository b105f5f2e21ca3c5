#include "executor/views/refresh/continuity.hpp"

#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/views/refresh/hidden_tables.hpp"

namespace stoker {
namespace {

//! A lake gives a table its identity as it commits, so a hidden one is known by its counts.
bool IsAsKept(const Version &version, const KeptTable &kept) {
    return version.row_count == kept.rows && version.next_row_id == kept.inserted &&
           version.rows_written <= kept.inserted;
}

} // namespace

ChangeSize SizeOfChange(const Observation &seen, const RunState &last) {
    ChangeSize size;
    for (const auto &[key, to] : seen.reads) {
        size.source_rows += std::max<int64_t>(to.row_count, 0);
        if (seen.changed.at(key) == Change::NONE) {
            continue;
        }
        const auto &from = last.reads.at(key);
        const auto growth = to.row_count - from.row_count;
        const auto came =
            std::max({to.next_row_id - from.next_row_id, to.rows_written - from.rows_written, growth, int64_t{0}});
        size.changed_rows += came + (came - growth);
    }
    return size;
}

std::string ObstacleInView(const Observation &seen, const RefreshOrder &order) {
    const auto &changes = seen.changes;
    if (order.state.run == 0) {
        return "it is the first refresh";
    }
    if (order.cause.force) {
        return "it was forced";
    }
    if (changes.text || changes.definitions || changes.has_new_source) {
        return "its query, or something that the query names, has changed";
    }
    if (changes.environment) {
        return "its columns, settings or functions have changed";
    }
    if (seen.had_stand_in) {
        return "its last refresh computed a parent that was behind";
    }
    if (changes.has_lost_files) {
        return "a file of its table is lost";
    }
    return changes.own_rows == Change::NONE ? "" : "its table may have been written by something else";
}

SourceHistories HistoriesOf(ViewSession &session, const ViewMaintenance &maintenance, const Observation &seen,
                            const RunState &last) {
    SourceHistories histories;
    for (const auto &table : maintenance.tables) {
        const auto key = ReadKey(table, session.view.Storage());
        const auto &to = seen.reads.at(key);
        auto &history = histories.tables.emplace_back(static_cast<uint64_t>(to.row_count));
        if (seen.changed.at(key) == Change::NONE || !histories.obstacle.empty()) {
            continue;
        }
        const auto &from = last.reads.at(key);
        auto &source = session.services.sources.Of(table);
        auto &context = *session.connection.Native().context;
        histories.obstacle = source.ObstacleToDelta(context, table, from, to);
        history.open_delta = [&source, &context, from, to](duckdb::TableCatalogEntry &entry) {
            return source.OpenDelta(context, entry, from, to);
        };
    }
    return histories;
}

std::optional<incremental::Storage> FindStorage(ViewSession &session, const ViewMaintenance &maintenance,
                                                const RunState &last) {
    auto &context = *session.connection.Native().context;
    auto &sources = session.services.sources;
    const auto &kept = last.maintenance->state->hidden;
    std::vector<TableRef> names;
    while (names.size() < kept.size()) {
        names.push_back(HiddenTable(session, names.size()));
    }
    const auto versions = sources.VersionsIn(context, names);
    incremental::Storage storage;
    for (size_t i = 0; i < names.size(); i++) {
        const auto &name = names[i];
        const auto found = versions.find(name.Key());
        const bool is_intact =
            found != versions.end() && (name.IsInLake() ? IsAsKept(found->second, kept[i])
                                                        : sources.native.Between(context, name, *last.written,
                                                                                 found->second, true) == Change::NONE);
        if (!is_intact) {
            return std::nullopt;
        }
        storage.hidden.push_back(FindTableEntry(context, name).get());
    }
    storage.view = maintenance.is_patchable ? FindTableEntry(context, session.view.Storage()).get() : nullptr;
    return storage;
}

} // namespace stoker
