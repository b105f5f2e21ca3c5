#pragma once

#include <string>
#include <vector>

namespace stoker {

struct CatalogSnapshot;
struct ViewDefinition;

// A view's parents are the views that it names in DEPENDS ON, those that it reads, and those whose TO table it reads.
// The pointers here live as long as the snapshot. Each function costs what it visits.

using Views = std::vector<const ViewDefinition *>;

//! Null for a miss.
const ViewDefinition *ViewByKey(const CatalogSnapshot &catalog, const std::string &key);

//! `view` need not be in the catalog. Appending to a table that it reads does not make a view its own parent.
Views ParentsOf(const CatalogSnapshot &catalog, const ViewDefinition &view);
Views ChildrenOf(const CatalogSnapshot &catalog, const ViewDefinition &view);
//! The children that need the view itself, and not just its TO table.
Views UsersOf(const CatalogSnapshot &catalog, const ViewDefinition &view);

//! `a -> b -> a`, if putting `view` in the catalog would make it its own ancestor. Else empty.
std::string DescribeCycle(const CatalogSnapshot &catalog, const ViewDefinition &view);

//! These views and all their ancestors, each in a later generation than its parents.
std::vector<Views> Generations(const CatalogSnapshot &catalog, const Views &views);

Views AllViews(const CatalogSnapshot &catalog);

//! The first few names, for a message.
std::string ListViews(const Views &views);

} // namespace stoker
