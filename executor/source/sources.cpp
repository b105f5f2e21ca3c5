#include "executor/source/sources.hpp"

#include "executor/host/connections.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace stoker {

WritableSource &Sources::Of(const TableRef &table) {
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
