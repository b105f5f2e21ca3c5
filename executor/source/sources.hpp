#pragma once

#include "executor/source/ducklake/ducklake_source.hpp"
#include "executor/source/native/native_source.hpp"

namespace stoker {

class BackgroundConnection;

//! The one place that knows which format a table has. Thread-safe.
class Sources {
public:
    Sources(duckdb::DatabaseInstance &instance, LakeFeed &feed, std::function<TimePoint()> now)
        : native(instance, std::move(now)), ducklake(feed) {}

    WritableSource &Of(const TableRef &table);
    //! Source::VersionsIn, for tables of any databases.
    ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables);

    NativeSource native;

private:
    DuckLakeSource ducklake;
};

//! For Version::content. It scans what follows FROM, in the connection's transaction.
uint64_t HashContent(BackgroundConnection &connection, const std::string &table_sql);

} // namespace stoker
