#pragma once

#include "catalog/views/view_definition.hpp"
#include "common/mutex.hpp"
#include "executor/views/rewrite/outline.hpp"
#include "executor/views/rewrite/standing.hpp"

#include <atomic>
#include <set>

namespace stoker::rewrite {

//! A view that may answer queries, and what earlier queries have learned of it. Thread-safe.
struct Candidate {
    struct KeptOutline {
        //! Of the settings of the session that bound it.
        Key session = 0;
        //! By the clock's uptime. An outline that has gone out of date only hides the view until then.
        Duration expires{0};
        //! Null if the view could answer nothing.
        std::shared_ptr<const ViewOutline> outline;
    };

    explicit Candidate(std::shared_ptr<const ViewDefinition> definition)
        : id(definition->id), definition(std::move(definition)) {}

    const int64_t id;
    const std::shared_ptr<const ViewDefinition> definition;

    Mutex mutex;
    std::vector<KeptOutline> outlines STOKER_GUARDED_BY(mutex);
    Key snapshot STOKER_GUARDED_BY(mutex) = 0;
    std::shared_ptr<const Standing> standing STOKER_GUARDED_BY(mutex);
    //! Until when its files in an object store are taken to be there and readable, by the clock's uptime.
    std::atomic<Duration> files_trusted_until{Duration::min()};
};

using Candidates = std::vector<std::shared_ptr<Candidate>>;

struct ScannedTables {
    [[nodiscard]] bool IsEmpty() const { return entries.empty() && globs.empty(); }

    std::set<duckdb::TableCatalogEntry *> entries;
    std::vector<TableRef> globs;
};

//! Finds the views over a table, among the store's and those that the table's lake defines. Thread-safe.
class CandidateIndex {
public:
    explicit CandidateIndex(const ViewServices &services) : services(services) {}

    //! In the context's transaction. Each view once.
    Candidates Over(duckdb::ClientContext &context, const ScannedTables &tables);
    bool HasAnyOver(duckdb::ClientContext &context, const ScannedTables &tables);

private:
    struct Listing {
        uint64_t version = UINT64_MAX;
        //! By the key of each table that it reads.
        std::unordered_map<std::string, Candidates> by_table;
        //! By what its definition is known by, so that a new listing keeps what has been learned.
        std::unordered_map<Key, std::shared_ptr<Candidate>> by_origin;
    };
    using SharedListing = std::shared_ptr<const Listing>;

    void ForEachListed(duckdb::ClientContext &context, const ScannedTables &tables,
                       const std::function<void(const Candidates &)> &visit);
    SharedListing OfStore();
    SharedListing OfLake(duckdb::ClientContext &context, duckdb::SchemaCatalogEntry &own_schema, const TableRef &lake);

    const ViewServices &services;
    Mutex mutex;
    SharedListing of_store STOKER_GUARDED_BY(mutex) = std::make_shared<Listing>();
    //! By the lake's id.
    std::map<std::string, SharedListing> of_lakes STOKER_GUARDED_BY(mutex);
};

} // namespace stoker::rewrite
