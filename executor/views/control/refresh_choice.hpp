#pragma once

#include "executor/source/model/version.hpp"

#include <cstdint>

namespace stoker {

//! Why a refresh runs.
struct RefreshCause {
    bool force = false;
    //! Nothing but a commit asks for it, so that it is needless if no source has changed, whatever the query calls.
    bool only_if_changed = false;
    //! A commit has named one of its sources since the last refresh.
    bool saw_commit = false;
};

//! How the view's surroundings differ from those of its last refresh.
struct Changes {
    //! The greatest among the sources that the last refresh read too.
    Change sources = Change::NONE;
    //! It reads a table of which it has no version to compare with.
    bool has_new_source = false;
    //! Rows have moved in a table whose row ids or files the query reads.
    bool layout = false;
    bool text = false;
    bool definitions = false;
    bool environment = false;
    //! Of the view's own table.
    Change own_rows = Change::NONE;
    bool has_lost_files = false;
};

//! What the choice needs to know of the view and its table.
struct ViewShape {
    bool append = false;
    bool has_run = false;
    //! Its rows can change while its sources do not.
    bool is_volatile = false;
    bool columns_fit = true;
    //! Deleting the table's rows would cost more than making the table anew.
    bool is_costly_to_empty = false;
};

enum class RefreshMethod {
    SKIP,
    APPEND,
    //! Deletes the table's rows, and inserts the new ones.
    REPLACE,
    //! Makes the table anew.
    REBUILD,
    //! Deletes and inserts only what changed. It takes the place of either of those two, and Choose never gives it.
    PATCH,
};

//! In doubt a replacing view refreshes. An appending one adds rows only for a change that shows.
RefreshMethod Choose(const ViewShape &view, const RefreshCause &cause, const Changes &changes);

} // namespace stoker
