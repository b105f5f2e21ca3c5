#pragma once

#include "analyzer/environment.hpp"
#include "catalog/views/view_definition.hpp"
#include "parser/ast/view.hpp"

namespace stoker {

//! Where CREATE would put a view of this name.
TableRef PlaceView(const ast::QualifiedName &name, const AnalysisContext &context);
//! The view that a CREATE's clauses describe: all but its id, its phase and its sources.
ViewDefinition DefineView(const ast::CreateView &create, const TableRef &table, const AnalysisContext &context);

} // namespace stoker
