#pragma once

#include "catalog/table_ref.hpp"
#include "catalog/views/view_graph.hpp"

namespace stoker {

//! An ancestor through which a view reaches a table that it also reaches by another way.
struct Intermediary {
    const ViewDefinition *view = nullptr;
    //! Those of its sources that are such a table, or lead to one.
    std::vector<TableRef> sources;
};

//! The ancestors that must all reflect one version for the view's rows to be true of any, parents first. Only
//! replacing views that follow commits count: any other is a table in its own right.
std::vector<Intermediary> IntermediariesOf(const CatalogSnapshot &catalog, const ViewDefinition &view);

} // namespace stoker
