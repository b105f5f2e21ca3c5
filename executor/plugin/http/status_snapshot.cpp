#include "executor/plugin/http/status_snapshot.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/views/view_service.hpp"
#include "executor/warmup/warm_up_service.hpp"

namespace stoker {

StatusSnapshot ReadStatus(Runtime &runtime, const std::stop_token &stop) {
    const auto &services = runtime.Services();
    StatusSnapshot status{.now = services.clock.Now(),
                          .node = services.cluster.NodeId(),
                          .not_ready = WhyNotReady(runtime),
                          .nodes = services.cluster.Nodes(stop),
                          .pools = ReadPools(services.ForPools(), *runtime.Catalog(), stop),
                          .views = runtime.Views().Status(stop),
                          .tasks = runtime.Tasks().Status(stop),
                          .warm_up = runtime.WarmUp().Status(stop),
                          .lookups = runtime.Lookups().Status()};
    status.store_error = runtime.StoreError().value_or("");
    for (const auto &totals : status.warm_up.groups) {
        if (const auto cache = services.caches.Find(totals.group->Key())) {
            status.caches[totals.group->name] = cache->Stats();
        }
    }
    return status;
}

std::string WhyNotReady(Runtime &runtime) {
    runtime.WaitUntilStarted();
    // Once the jobs are known, an outage of the store leaves the cache as warm as it was.
    if (runtime.StoreError() && runtime.Catalog()->version == 0) {
        return "the definitions cannot be read";
    }
    if (!runtime.WarmUp().IsReady()) {
        return "the cache is still being warmed";
    }
    return runtime.Lookups().IsReady() ? "" : "a lookup index is still being loaded";
}

} // namespace stoker
