#include "executor/source/source_cursor.hpp"

#include "common/sql_text.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/own_schema.hpp"

#include <algorithm>

namespace stoker {
namespace {

//! A refresh also writes its view's run state, and nobody else writes to that schema.
bool IsRefresh(const LakeState &lake, SnapshotId snapshot) {
    const auto *commit = lake.commits.Find(snapshot);
    return commit && std::ranges::any_of(commit->loaded_tables, [&](TableId id) {
               const auto *name = lake.names.FindById(id);
               return name && std::ranges::count(OWN_SCHEMAS, name->schema) != 0;
           });
}

void AddLakeNews(const LakeState &before, const LakeState &after, SourceNews &news) {
    const auto add = [&](const LakeName &name) -> TableNews & {
        const auto *table = after.tables.Find(name.id);
        return news.tables.emplace_back(
            TableNews{.table = {LakeDatabaseId(after.id), after.alias, name.schema, name.name},
                      .is_by_refresh = table && IsRefresh(after, table->changed_snapshot)});
    };
    Diff(before.names, after.names, [&](const LakeName *old_name, const LakeName *new_name) {
        if (old_name) {
            add(*old_name).is_by_refresh = true;
        }
        if (new_name) {
            add(*new_name).is_newly_named = true;
        }
    });
    Diff(before.tables, after.tables, [&](TableId id, const LakeTable *old_table, const LakeTable *new_table) {
        if (const auto *name = after.names.FindById(id); name && old_table && new_table) {
            add(*name).is_layout_only = old_table->changed_snapshot == new_table->changed_snapshot;
        }
    });
    news.redefines = news.redefines || before.definitions_snapshot != after.definitions_snapshot;
}

void AddPolledNews(const LakeState &before, const LakeState &after, SourceNews &news) {
    Diff(before.tables, after.tables, [&](TableId id, const LakeTable *old_table, const LakeTable *new_table) {
        const auto *name = after.names.FindById(id) ? after.names.FindById(id) : before.names.FindById(id);
        if (name && new_table && new_table->changed_snapshot != (old_table ? old_table->changed_snapshot : 0)) {
            news.tables.push_back({after.RefTo(name->schema, name->name)});
        }
    });
}

} // namespace

SourceNews SourceCursor::Advance() {
    SourceNews news{databases.WithoutHistory()};
    const auto earlier_lakes = std::exchange(lakes, feed.States());
    for (const auto &[id, lake] : lakes) {
        news.databases[LakeDatabaseId(id)] = {lake->alias, lake->epoch, lake->read_only, lake->error};
    }
    Diff(earlier_lakes, lakes, [&](const std::string &, const auto *before, const auto *after) {
        if (before && after && (*before)->epoch == (*after)->epoch) {
            AddLakeNews(**before, **after, news);
        }
    });
    const auto earlier_polled = std::exchange(polled, sources.remote.States());
    Diff(earlier_polled, polled, [&](const std::string &, const auto *before, const auto *after) {
        if (after) {
            AddPolledNews(before ? **before : LakeState(), **after, news);
        }
    });
    const auto earlier_writes = std::exchange(writes, sources.native.log.Current());
    Diff(earlier_writes.writes, writes.writes,
         [&](const WriteLog::Key &, const WriteLog::Write *before, const WriteLog::Write *write) {
             if (write) {
                 news.tables.emplace_back(write->news).is_newly_named =
                     write->naming_serial > (before ? before->naming_serial : 0);
             }
         });
    news.redefines = news.redefines || earlier_writes.redefinitions != writes.redefinitions;
    return news;
}

} // namespace stoker
