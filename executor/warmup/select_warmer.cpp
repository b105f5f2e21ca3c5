#include "executor/warmup/select_warmer.hpp"

#include "executor/cache/cached_file.hpp"
#include "executor/host/waiting.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

namespace {

constexpr const char *WARMING_STATE = "stoker_warming";

struct WarmingState final : duckdb::ClientContextState {
    explicit WarmingState(WarmingTarget target) : target(std::move(target)) {}

    const WarmingTarget target;
};

uint64_t CountRows(duckdb::QueryResult &result, const std::stop_token &stop) {
    uint64_t rows = 0;
    while (const auto chunk = result.HasError() ? nullptr : result.FetchRaw()) {
        rows += chunk->size();
        ThrowIfStopped(stop);
    }
    if (result.HasError()) {
        result.ThrowError();
    }
    return rows;
}

} // namespace

WarmedSelect WarmSelect(duckdb::Connection &connection, std::shared_ptr<BlockCache> cache, const std::string &query,
                        const std::stop_token &stop) {
    const auto traffic = std::make_shared<Traffic>();
    auto &states = *connection.context->registered_state;
    states.Insert(WARMING_STATE, duckdb::make_shared_ptr<WarmingState>(WarmingTarget{std::move(cache), traffic}));
    const boost::scope::scope_exit stop_warming([&] { states.Remove(WARMING_STATE); });
    const std::stop_callback interrupt(stop, [&] { connection.Interrupt(); });

    const auto rows = CountRows(*connection.SendQuery(query), stop);
    return {.rows = rows,
            .scanned_bytes = traffic->hit_bytes + traffic->miss_bytes,
            .already_cached_bytes = traffic->hit_bytes,
            .fetched_bytes = traffic->fetched_bytes,
            .stored_bytes = traffic->stored_bytes};
}

std::optional<WarmingTarget> WarmingTargetOf(duckdb::ClientContext &context) {
    const auto state = context.registered_state->Get<WarmingState>(WARMING_STATE);
    return state ? std::optional(state->target) : std::nullopt;
}

} // namespace stoker
