#pragma once

#include "executor/lookup/prober.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

//! Pins what the running statement's joins probe. A plan cannot: a prepared one would hold its version for ever.
//! Only a session that has bound a lookup join has one, so no other pays for the optimizer hooks.
class LookupSession final : public duckdb::ClientContextState {
public:
    static constexpr const char *KEY = "stoker_lookup";

    static duckdb::shared_ptr<LookupSession> Of(duckdb::ClientContext &context) {
        return context.registered_state->Get<LookupSession>(KEY);
    }

    using ClientContextState::QueryEnd;
    using ClientContextState::TransactionRollback;
    void QueryEnd() override { sources.clear(); }
    void TransactionCommit(duckdb::MetaTransaction &, duckdb::ClientContext &) override { sources.clear(); }
    void TransactionRollback(duckdb::MetaTransaction &, duckdb::ClientContext &) override { sources.clear(); }

    std::vector<std::shared_ptr<const JoinSource>> sources;
};

} // namespace stoker
