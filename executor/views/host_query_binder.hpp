#pragma once

#include "analyzer/query_binder.hpp"

#include <stop_token>

namespace stoker {

class Connections;
class Databases;

//! Binds with DuckDB, on a background connection that takes the view's search path and time zone.
class HostQueryBinder final : public QueryBinder {
public:
    HostQueryBinder(Connections &connections, const Databases &databases, std::stop_token stop)
        : connections(connections), databases(databases), stop(std::move(stop)) {}

    BoundQuery Bind(const ViewDefinition &view) override;

private:
    Connections &connections;
    const Databases &databases;
    std::stop_token stop;
};

} // namespace stoker
