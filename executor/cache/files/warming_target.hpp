#pragma once

#include "executor/cache/cached_file.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

//! While a session has this state, what it reads goes into `cache` as warm-up, and not as hits and misses.
struct WarmingTarget final : duckdb::ClientContextState {
    static constexpr const char *KEY = "stoker_warming";

    //! Null for any other session.
    static duckdb::shared_ptr<WarmingTarget> Of(duckdb::ClientContext &context) {
        return context.registered_state->Get<WarmingTarget>(KEY);
    }

    explicit WarmingTarget(std::shared_ptr<BlockCache> cache) : cache(std::move(cache)) {}

    const std::shared_ptr<BlockCache> cache;
    const std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
};

} // namespace stoker
