#pragma once

#include "analyzer/lookup/lookup_steps.hpp"
#include "common/mutex.hpp"
#include "executor/lookup/lookup_services.hpp"
#include "executor/lookup/lookup_status.hpp"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace stoker {

class FileShelf;
class IndexRefresher;
class LookupIndex;
class RowCache;
class Timer;
struct CatalogSnapshot;
struct StatementContext;

//! Keeps this process's copy of each lookup index up with its table. Thread-safe.
class LookupService {
public:
    explicit LookupService(const LookupServices &services);
    ~LookupService();

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const LookupStep &step, StatementContext &statement);
    //! In order of lake, schema, table and name.
    [[nodiscard]] std::vector<LookupIndexStatus> Status() const;
    //! Whether each FULL index that this process builds ahead of time, on a lake that it has attached, has been loaded.
    [[nodiscard]] bool IsReady() const;

    //! False if no table of that name has an index, in any lake. It needs no database's id, and so never waits.
    [[nodiscard]] bool MayIndex(std::string_view table_name) const;
    //! The unnamed one comes first.
    [[nodiscard]] std::vector<std::shared_ptr<LookupIndex>> IndexesOn(const TableRef &table) const;
    //! Has the pool build every lookup file of the table that there is room for.
    void LoadAll(const LookupIndex &index) const;
    //! Has the pool refresh an index that a query uses, if it is behind or the query `lacks` some of it.
    void Demand(const LookupIndex &index, bool lacks) const;
    [[nodiscard]] const LookupServices &Services() const { return services; }

private:
    using Refresher = std::shared_ptr<IndexRefresher>;

    [[nodiscard]] Refresher FindRefresher(const LookupIndexDefinition &index) const;
    [[nodiscard]] std::vector<Refresher> Refreshers() const;
    void FollowAll() const;
    //! Gives each table the greatest limits of its indexes, and lets go of the tables that have none.
    void ReviewTables(const CatalogSnapshot &catalog);
    void RemoveForgottenFilesLater();

    const LookupServices services;
    //! Null if DuckDB forbids local files.
    const std::shared_ptr<FileShelf> shelf;

    mutable Mutex mutex;
    //! By LookupIndexDefinition::Key.
    std::map<std::string, Refresher> refreshers STOKER_GUARDED_BY(mutex);
    //! Folded.
    std::set<std::string> table_names STOKER_GUARDED_BY(mutex);
    std::unique_ptr<Timer> tidying STOKER_GUARDED_BY(mutex);

    //! Only Reconcile touches these. The first is by TableRef::Key, and the second is held while there is an index.
    std::map<std::string, std::shared_ptr<RowCache>> tables;
    std::shared_ptr<void> feed_subscription;
};

} // namespace stoker
