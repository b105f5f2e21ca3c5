#pragma once

#include "analyzer/environment.hpp"
#include "executor/source/model/source_news.hpp"

#include <optional>
#include <string>

namespace stoker {

class Connections;
class LakeFeed;

//! Maps between the aliases of attached databases and the ids that definitions hold. Thread-safe and cheap, but for
//! the first look at a newly attached lake.
class Databases {
public:
    //! `home_alias` names the database of a private store, and is empty with a shared one.
    Databases(Connections &connections, LakeFeed &feed, std::string home_alias);

    //! Each gives nothing if the database is not attached.
    [[nodiscard]] std::optional<DatabaseInfo> Find(const std::string &database_id) const;
    [[nodiscard]] std::optional<DatabaseInfo> FindByAlias(const std::string &alias) const;
    //! The same table under its database's present alias.
    [[nodiscard]] std::optional<TableRef> Locate(TableRef table) const;
    //! Without the schemas whose databases are not attached.
    [[nodiscard]] std::vector<SearchPathEntry> LocateSearchPath(const std::vector<TableRef> &schemas) const;
    //! Those that the feed does not follow, which is all but the lakes. It runs no SQL.
    [[nodiscard]] DatabaseStates WithoutHistory() const;
    [[nodiscard]] bool IsWithoutHistory(const std::string &alias) const;

private:
    [[nodiscard]] std::string IdOfPlainDatabase(const std::string &alias) const;

    Connections &connections;
    LakeFeed &feed;
    const std::string home_alias;
};

} // namespace stoker
