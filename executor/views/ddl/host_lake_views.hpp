#pragma once

#include "analyzer/views/lake_views.hpp"
#include "executor/views/view_services.hpp"

#include <stop_token>

namespace stoker {

//! Reads the definitions that lakes hold, through DuckDB's catalog. Make one for each statement.
class HostLakeViews final : public LakeViews {
public:
    HostLakeViews(const ViewServices &services, std::stop_token stop) : services(services), stop(std::move(stop)) {}

    std::optional<StoredView> Find(const ViewDefinition &named) override;
    std::vector<StoredView> Unscheduled(const CatalogSnapshot &catalog, const std::string &database_id) override;

private:
    const ViewServices services;
    const std::stop_token stop;
};

} // namespace stoker
