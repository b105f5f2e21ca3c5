#pragma once

#include "analyzer/query_binder.hpp"
#include "executor/host/service_context.hpp"

#include <stop_token>

namespace stoker {

//! Binds with DuckDB, on a background connection that takes the view's search path and time zone.
class HostQueryBinder final : public QueryBinder {
public:
    HostQueryBinder(const ServiceContext &services, std::stop_token stop) : services(services), stop(std::move(stop)) {}

    BoundQuery Bind(const ViewDefinition &view) override;

private:
    const ServiceContext &services;
    std::stop_token stop;
};

} // namespace stoker
