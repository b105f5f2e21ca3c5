#pragma once

#include "analyzer/views/view_steps.hpp"
#include "catalog/views/view_graph.hpp"
#include "executor/views/view_services.hpp"

#include <stop_token>

namespace stoker {

class ViewCoordinator;
struct StatementContext;
struct ViewRequest;

//! Makes the coordinator see every commit and ATTACH so far that matters to these views.
void SyncLakesOf(const Views &views, const ViewServices &services, ViewCoordinator &coordinator,
                 const std::stop_token &stop);

//! Turns a step into requests, and waits for their answers from this process or from the one that holds the pool.
void RunViewStep(const ViewStep &step, StatementContext &statement, const ViewServices &services,
                 ViewCoordinator &coordinator);

//! Takes up another process's request. It may wait for a lake.
void ServeRemoteRequest(const ViewRequest &request, const ViewServices &services, ViewCoordinator &coordinator,
                        const std::stop_token &stop);

} // namespace stoker
