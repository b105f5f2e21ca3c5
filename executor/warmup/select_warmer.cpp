#include "executor/warmup/select_warmer.hpp"

#include "executor/cache/files/warming_target.hpp"
#include "executor/host/waiting.hpp"

#include <boost/scope/scope_exit.hpp>
#include <duckdb.hpp>

namespace stoker {

namespace {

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
    const auto target = duckdb::make_shared_ptr<WarmingTarget>(std::move(cache));
    const auto &traffic = target->traffic;
    auto &states = *connection.context->registered_state;
    states.Insert(WarmingTarget::KEY, target);
    const boost::scope::scope_exit stop_warming([&] { states.Remove(WarmingTarget::KEY); });
    const std::stop_callback interrupt(stop, [&] { connection.Interrupt(); });

    const auto rows = CountRows(*connection.SendQuery(query), stop);
    return {.rows = rows,
            .scanned_bytes = traffic->hit_bytes + traffic->miss_bytes,
            .already_cached_bytes = traffic->hit_bytes,
            .fetched_bytes = traffic->fetched_bytes,
            .stored_bytes = traffic->stored_bytes};
}

} // namespace stoker
