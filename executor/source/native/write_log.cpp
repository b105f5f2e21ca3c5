#include "executor/source/native/write_log.hpp"

#include "common/sql_text.hpp"

#include <algorithm>
#include <array>

namespace stoker {
namespace {

//! A host may write to ever new names. Past this many, each database is taken to have changed as a whole.
constexpr size_t MAX_NAMES = 100'000;

//! A write to the table may have been noted for it, for its schema or for its database.
std::array<WriteLog::Key, 3> KeysOf(uint64_t attachment, const TableRef &table) {
    const auto schema = FoldCase(table.schema);
    return {WriteLog::Key{attachment, schema, FoldCase(table.name)}, WriteLog::Key{attachment, schema, ""},
            WriteLog::Key{attachment, "", ""}};
}

} // namespace

uint64_t WriteLog::Note(uint64_t attachment, uint64_t commit, TimePoint time, TableNews news) {
    const Lock lock(mutex);
    const auto previous = LatestLocked(attachment, news.table);
    const Key key{attachment, FoldCase(news.table.schema), FoldCase(news.table.name)};
    Write write{std::move(news), std::max(commit, previous.commit), ++last_serial};
    write.edit_commit = write.news.is_append ? previous.edit_commit : write.commit;
    write.edit_serial = write.news.is_append ? previous.edit_serial : write.serial;
    if (const auto *earlier = state.writes.Find(key)) {
        write.times = earlier->times;
        write.naming_serial = earlier->naming_serial;
    }
    if (write.news.is_newly_named) {
        write.naming_serial = write.serial;
    }
    write.times.Add(static_cast<int64_t>(write.commit), time);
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
            state.writes.Set(
                whole,
                {{{table.database_id, table.database}}, write.commit, serial, write.commit, serial, write.times});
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
    Write latest;
    for (const auto &key : KeysOf(attachment, table)) {
        if (const auto *write = state.writes.Find(key)) {
            for (const auto number : {&Write::commit, &Write::serial, &Write::edit_commit, &Write::edit_serial}) {
                latest.*number = std::max(latest.*number, write->*number);
            }
        }
    }
    return latest;
}

std::optional<TimePoint> WriteLog::FirstWriteAfter(uint64_t attachment, const TableRef &table, int64_t commit) const {
    const Lock lock(mutex);
    std::optional<TimePoint> first;
    for (const auto &key : KeysOf(attachment, table)) {
        if (const auto *write = state.writes.Find(key)) {
            first = Earlier(first, write->times.FirstAfter(commit));
        }
    }
    return first;
}

void WriteLog::Announce(const std::shared_ptr<const std::vector<TableNews>> &writes) {
    const Lock lock(mutex);
    std::erase_if(announced, [](const auto &earlier) { return earlier.expired(); });
    announced.emplace_back(writes);
}

bool WriteLog::IsBeingWritten(const TableRef &table, bool ignores_appends) const {
    const auto covers = [](const std::string &written, const std::string &name) {
        return written.empty() || EqualsIgnoringCase(written, name);
    };
    const auto is_to_table = [&](const TableNews &write) {
        return !(ignores_appends && write.is_append) && covers(write.table.database, table.database) &&
               covers(write.table.schema, table.schema) && covers(write.table.name, table.name);
    };
    const Lock lock(mutex);
    return std::ranges::any_of(announced, [&](const auto &session) {
        const auto writes = session.lock();
        return writes && std::ranges::any_of(*writes, is_to_table);
    });
}

WriteLog::State WriteLog::Current() const {
    const Lock lock(mutex);
    return state;
}

} // namespace stoker
