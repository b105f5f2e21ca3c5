#include "executor/source/native/write_log.hpp"

#include "common/sql_text.hpp"

#include <algorithm>

namespace stoker {
namespace {

//! A host may write to ever new names. Past this many, each database is taken to have changed as a whole.
constexpr size_t MAX_NAMES = 100'000;

} // namespace

uint64_t WriteLog::Note(uint64_t attachment, uint64_t commit, TableNews news) {
    const Lock lock(mutex);
    const auto previous = LastCommitLocked(attachment, news.table);
    const Key key{attachment, FoldCase(news.table.schema), FoldCase(news.table.name)};
    state.writes.Set(key, {std::move(news), std::max(commit, previous), ++last_serial});
    if (state.writes.size() > MAX_NAMES) {
        Condense();
    }
    return previous;
}

void WriteLog::Condense() {
    const auto writes = std::exchange(state.writes, {});
    for (const auto &[key, write] : writes) {
        const Key whole{std::get<0>(key), "", ""};
        if (const auto *known = state.writes.Find(whole); !known || known->commit < write.commit) {
            const auto &table = write.news.table;
            state.writes.Set(whole, {{{table.database_id, table.database}}, write.commit, ++last_serial});
        }
    }
}

void WriteLog::NoteRedefinition() {
    const Lock lock(mutex);
    state.redefinitions++;
}

uint64_t WriteLog::LastCommit(uint64_t attachment, const TableRef &table) const {
    const Lock lock(mutex);
    return LastCommitLocked(attachment, table);
}

uint64_t WriteLog::LastCommitLocked(uint64_t attachment, const TableRef &table) const {
    const auto schema = FoldCase(table.schema);
    uint64_t commit = 0;
    for (const auto &key :
         {Key{attachment, schema, FoldCase(table.name)}, Key{attachment, schema, ""}, Key{attachment, "", ""}}) {
        if (const auto *write = state.writes.Find(key)) {
            commit = std::max(commit, write->commit);
        }
    }
    return commit;
}

WriteLog::State WriteLog::Current() const {
    const Lock lock(mutex);
    return state;
}

} // namespace stoker
