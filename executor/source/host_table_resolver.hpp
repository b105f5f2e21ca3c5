#pragma once

#include "analyzer/environment.hpp"
#include "executor/host/connections.hpp"

namespace stoker {

class Databases;
class LakeFeed;

//! Asks DuckDB's catalogs, with the session's search path.
class HostTableResolver final : public TableResolver {
public:
    HostTableResolver(Connections &connections, const Databases &databases, LakeFeed &feed, const SessionInfo &session,
                      std::stop_token stop);

    std::optional<TableInfo> FindTable(const NameParts &name) override;
    TableRef PlaceTable(const NameParts &name) override;
    std::vector<TableRef> Candidates(const NameParts &name) override;
    std::string SuggestTable(const NameParts &name) override;
    std::optional<DatabaseInfo> FindDatabase(const std::string &database_id) override;
    std::optional<DatabaseInfo> FindDatabaseByAlias(const std::string &alias) override;

private:
    //! The schemas that the name's qualifiers could mean, in search order. Their databases need not be attached.
    std::vector<SearchPathEntry> SchemasFor(const NameParts &name);

    BackgroundConnection connection;
    const Databases &databases;
    LakeFeed &feed;
    const SessionInfo &session;
    const std::stop_token stop;
};

} // namespace stoker
