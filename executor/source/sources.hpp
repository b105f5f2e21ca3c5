#pragma once

#include "executor/source/ducklake/ducklake_source.hpp"
#include "executor/source/native/native_source.hpp"

namespace stoker {

class BackgroundConnection;
class RemoteFeed;
struct RemoteFormat;

//! The one place that knows which format a table has. Thread-safe.
class Sources {
public:
    Sources(duckdb::DatabaseInstance &instance, LakeFeed &feed, RemoteFeed &remote, std::function<TimePoint()> now);

    //! The table is named under its present alias.
    Source &Of(const TableRef &table);
    //! For a table that holds a view.
    WritableSource &OfStorage(const TableRef &table);
    //! Source::VersionsIn, for tables of any databases.
    ReadSet VersionsIn(duckdb::ClientContext &context, const std::vector<TableRef> &tables);

    NativeSource native;
    RemoteFeed &remote;

private:
    duckdb::DatabaseInstance &instance;
    DuckLakeSource ducklake;
    std::map<const RemoteFormat *, std::unique_ptr<Source>> polled;
};

//! For Version::content. It scans what follows FROM, in the connection's transaction.
uint64_t HashContent(BackgroundConnection &connection, const std::string &table_sql);

} // namespace stoker
