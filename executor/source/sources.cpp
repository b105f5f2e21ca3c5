#include "executor/source/sources.hpp"

#include "executor/host/connections.hpp"
#include "executor/source/remote/formats.hpp"
#include "executor/source/table_delta.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace stoker {

std::unique_ptr<TableDelta> Source::OpenDelta(duckdb::ClientContext &, duckdb::TableCatalogEntry &, const Version &,
                                              const Version &) {
    return nullptr;
}

Sources::Sources(duckdb::DatabaseInstance &instance, LakeFeed &feed, RemoteFeed &remote, std::function<TimePoint()> now)
    : native(instance, std::move(now)), remote(remote), instance(instance), ducklake(feed) {
    for (const auto *format : RemoteFormats()) {
        polled[format] = format->make_source(remote);
    }
}

Source &Sources::Of(const TableRef &table) {
    const auto *format = table.database_id == HOME_DATABASE_ID ? nullptr : RemoteFormatOf(instance, table);
    return format ? *polled.at(format) : OfStorage(table);
}

WritableSource &Sources::OfStorage(const TableRef &table) {
    return table.IsInLake() ? static_cast<WritableSource &>(ducklake) : native;
}

ReadSet Sources::VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables) {
    std::map<std::string, std::vector<TableRef>> by_database;
    for (const auto &table : tables) {
        by_database[table.database_id].push_back(table);
    }
    ReadSet versions;
    for (const auto &[id, group] : by_database) {
        versions.merge(Of(group.front()).VersionsIn(context, group));
    }
    return versions;
}

uint64_t HashContent(BackgroundConnection &connection, const std::string &table_sql) {
    // A sum does not depend on the rows' order, and sees duplicates. The second hash mixes the columns' bits, without
    // which two rows could trade values unseen.
    const auto sums = connection.Query(fmt::format(
        "SELECT count(*), system.main.sum(system.main.hash(system.main.hash(*COLUMNS(*)))) FROM {}", table_sql));
    const auto text = fmt::format("{} {}", sums->GetValue(0, 0).ToString(), sums->GetValue(1, 0).ToString());
    return XXH3_64bits(text.data(), text.size());
}

} // namespace stoker
