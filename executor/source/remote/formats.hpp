#pragma once

#include "executor/source/remote/table_probe.hpp"

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

class RemoteFeed;
class Source;

//! A format whose tables are polled one by one, since nothing lists their commits.
struct RemoteFormat {
    std::unique_ptr<Source> (*make_source)(RemoteFeed &);
    std::unique_ptr<TableProbe> (*make_probe)();
    //! Whether its database is a catalog of tables, which can be listed.
    bool is_catalog = false;
};

//! Null for any other table. Only its database counts, under its present alias.
const RemoteFormat *RemoteFormatOf(duckdb::DatabaseInstance &instance, const TableRef &table);
std::vector<const RemoteFormat *> RemoteFormats();

//! A catalog may vend the keys to a table's files. They last for the context's open transaction.
void ObtainCredentials(duckdb::ClientContext &context, const std::vector<TableRef> &tables);

} // namespace stoker
