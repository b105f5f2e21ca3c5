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
    const auto previous = LatestLocked(attachment, news.table);
    const Key key{attachment, FoldCase(news.table.schema), FoldCase(news.table.name)};
    Write write{std::move(news), std::max(commit, previous.commit), ++last_serial};
    write.edit_commit = write.news.is_append ? previous.edit_commit : write.commit;
    write.edit_serial = write.news.is_append ? previous.edit_serial : write.serial;
    state.writes.Set(key, std::move(write));
    if (state.writes.size() > MAX_NAMES) {
        Condense();
    }
    return previous.commit;
}

void WriteLog::Condense() {
    const auto writes = std::exchange(state.writes, {});
    for (const auto &[key, write] : writes) {
        const Key whole{std::get<0>(key), "", ""};
        if (const auto *known = state.writes.Find(whole); !known || known->commit < write.commit) {
            const auto &table = write.news.table;
            const auto serial = ++last_serial;
            state.writes.Set(whole,
                             {{{table.database_id, table.database}}, write.commit, serial, write.commit, serial});
        }
    }
}

void WriteLog::NoteRedefinition() {
    const Lock lock(mutex);
    state.redefinitions++;
}

WriteLog::Write WriteLog::Latest(uint64_t attachment, const TableRef &table) const {
    const Lock lock(mutex);
    return LatestLocked(attachment, table);
}

WriteLog::Write WriteLog::LatestLocked(uint64_t attachment, const TableRef &table) const {
    const auto schema = FoldCase(table.schema);
    Write latest;
    for (const auto &key :
         {Key{attachment, schema, FoldCase(table.name)}, Key{attachment, schema, ""}, Key{attachment, "", ""}}) {
        if (const auto *write = state.writes.Find(key)) {
            for (const auto number : {&Write::commit, &Write::serial, &Write::edit_commit, &Write::edit_serial}) {
                latest.*number = std::max(latest.*number, write->*number);
            }
        }
    }
    return latest;
}

WriteLog::State WriteLog::Current() const {
    const Lock lock(mutex);
    return state;
}

} // namespace stoker
