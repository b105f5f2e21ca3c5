#pragma once

#include "analyzer/views/query_binder.hpp"
#include "executor/views/view_services.hpp"

#include <stop_token>

namespace stoker {

//! Binds with DuckDB, on a background connection that takes the view's search path and time zone.
class HostQueryBinder final : public QueryBinder {
public:
    HostQueryBinder(const ViewServices &services, std::stop_token stop) : services(services), stop(std::move(stop)) {}

    BoundQuery Bind(const ViewDefinition &view) override;
    MaintenanceRules RulesOf(const ViewDefinition &view) override;

private:
    const ViewServices services;
    std::stop_token stop;
};

} // namespace stoker
