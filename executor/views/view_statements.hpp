#pragma once

#include "analyzer/views/view_steps.hpp"
#include "executor/views/view_services.hpp"

namespace stoker {

class ViewDriver;
struct StatementContext;

//! Carries out a step. Most become requests, which this process answers or the one that holds the view's pool.
void RunViewStep(const ViewStep &step, StatementContext &statement, const ViewServices &services, ViewDriver &driver);

} // namespace stoker
