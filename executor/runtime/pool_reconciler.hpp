#pragma once

namespace stoker {

class Scheduler;
struct CatalogSnapshot;

//! Makes the scheduler's pools those of `after`. Call it before the services reconcile, since they submit to those
//! pools. The first time, `before` must be empty, without even the built-in pools.
void ReconcilePools(const CatalogSnapshot &before, const CatalogSnapshot &after, Scheduler &scheduler);

} // namespace stoker
