#pragma once

#include "executor/lookup/row_locator.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

class LookupService;

//! Pins what the running statement's joins and scans probe. A plan cannot: a prepared one would hold its version for
//! ever. Only a session that has used an index has one.
class LookupSession final : public duckdb::ClientContextState {
public:
    static constexpr const char *KEY = "stoker_lookup";

    static duckdb::shared_ptr<LookupSession> Of(duckdb::ClientContext &context) {
        return context.registered_state->Get<LookupSession>(KEY);
    }

    using ClientContextState::QueryEnd;
    using ClientContextState::TransactionRollback;
    void QueryEnd() override;
    void TransactionCommit(duckdb::MetaTransaction &, duckdb::ClientContext &) override { sources.clear(); }
    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override { sources.clear(); }

    //! Returns its place in `sources`.
    size_t Pin(ProbeSource source, std::weak_ptr<LookupService> service);
    //! The running statement is about to scan a table, because this index is behind.
    void NoteScan(std::shared_ptr<LookupIndex> index) {
        scans.emplace(std::move(index), std::chrono::steady_clock::now());
    }

    std::vector<std::shared_ptr<const ProbeSource>> sources;
    //! By the running statement. Unlike `sources`, it outlasts the commit.
    bool has_looked_up = false;
    //! By key: the indexes of the FOR SYSTEM_TIME joins that the session has bound.
    std::map<std::string, std::weak_ptr<LookupIndex>> bound_indexes;

private:
    std::map<std::shared_ptr<LookupIndex>, std::chrono::steady_clock::time_point> scans;
};

//! Whether the statement's plan is only shown. Nothing is built for it.
bool IsOnlyExplained(const duckdb::LogicalOperator &root);

//! Whether the session may read the version's data files. Cached rows must not outlive that permission.
bool MayRead(duckdb::ClientContext &context, const TableVersion &version);

} // namespace stoker
