#pragma once

#include "catalog/views/view_definition.hpp"

#include <optional>
#include <vector>

namespace stoker {

struct CatalogSnapshot;

//! A view as its lake holds it.
struct StoredView {
    int64_t id = 0;
    //! Under the present aliases. Format 1 stored none.
    std::optional<ViewDefinition> definition;
    //! Its query held a credential, which the lake was not given.
    bool is_redacted = false;
};

//! The views that attached lakes hold, whichever store defined them. Reading them runs none of their SQL.
class LakeViews {
public:
    virtual ~LakeViews() = default;

    //! The one that has this view's name, and its run state in the database where this view would have it.
    virtual std::optional<StoredView> Find(const ViewDefinition &named) = 0;
    //! Those that have a definition in one lake, or with an empty id in any, and none in the catalog.
    virtual std::vector<StoredView> Unscheduled(const CatalogSnapshot &catalog, const std::string &database_id) = 0;
};

} // namespace stoker
