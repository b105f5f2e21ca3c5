#pragma once

#include "executor/views/refresh/view_session.hpp"

namespace stoker {

// The tables in which a view keeps the state of its incremental refreshes. They lie beside its run state, and are
// numbered from 0 without a gap. Each call works in the session's open transaction.

TableRef HiddenTable(const ViewSession &session, size_t number);
void DropHiddenTables(ViewSession &session, size_t first = 0);
//! Gives the session's view those of the view that it was before a rename.
void RenameHiddenTables(ViewSession &session, const ViewDefinition &previous);

} // namespace stoker
