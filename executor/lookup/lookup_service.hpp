#pragma once

#include "analyzer/lookup/lookup_steps.hpp"
#include "executor/lookup/lookup_services.hpp"
#include "executor/lookup/lookup_status.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace stoker {

class IndexRefresher;
class LookupIndex;
struct CatalogSnapshot;
struct StatementContext;

//! Keeps this process's copy of each lookup index up with its table. Thread-safe.
class LookupService {
public:
    explicit LookupService(const LookupServices &services);
    ~LookupService();

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const LookupStep &step, StatementContext &statement);
    //! In order of lake, schema and table.
    [[nodiscard]] std::vector<LookupIndexStatus> Status() const;

    //! Null if the name has no index.
    [[nodiscard]] std::shared_ptr<LookupIndex> Find(const TableRef &table) const;
    //! Has the pool build every lookup file of the table that there is room for.
    void LoadAll(const TableRef &table) const;
    [[nodiscard]] const LookupServices &Services() const { return services; }

private:
    [[nodiscard]] std::shared_ptr<IndexRefresher> FindRefresher(const TableRef &table) const;
    [[nodiscard]] std::vector<std::shared_ptr<IndexRefresher>> Refreshers() const;
    void CreateTable(const CreateIndexedTable &step, StatementContext &statement);

    const LookupServices services;
    mutable std::mutex mutex;
    //! By TableRef::Key.
    std::map<std::string, std::shared_ptr<IndexRefresher>> refreshers;
    //! Held while there is an index. Only Reconcile touches it.
    std::shared_ptr<void> feed_subscription;
};

} // namespace stoker
