#pragma once

#include "analyzer/warmup/warm_up_steps.hpp"
#include "executor/warmup/warm_up_services.hpp"
#include "executor/warmup/warm_up_status.hpp"

#include <memory>
#include <stop_token>

namespace stoker {

struct CatalogSnapshot;
struct StatementContext;

//! Keeps the caches of the groups that this process serves as their jobs ask. Thread-safe.
class WarmUpService {
public:
    explicit WarmUpService(const WarmUpServices &services);
    ~WarmUpService();

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const WarmUpStep &step, StatementContext &statement);

    //! Over all nodes, so with a shared store it asks PostgreSQL. It does not wait for any lake.
    [[nodiscard]] WarmUpStatus Status(const std::stop_token &stop = {}) const;
    //! Whether every job that this process works on has ended its backfill or first pass. Answers from memory.
    [[nodiscard]] bool IsReady() const;

    //! Takes in every commit made so far, so that no status calls one of them warm too soon. Fetches nothing.
    void CatchUp(const std::stop_token &stop);
    //! For the groups that this process serves.
    [[nodiscard]] std::vector<CachedTableStatus> CachedTables(const std::stop_token &stop) const;

private:
    struct Parts;
    const std::unique_ptr<Parts> parts;
};

} // namespace stoker
