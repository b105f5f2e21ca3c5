#pragma once

#include "executor/plugin/engine.hpp"

#include <set>

namespace stoker::shell {

struct Completions {
    //! How many bytes before the cursor a candidate replaces.
    size_t typed_bytes = 0;
    //! As they should be inserted. One that ends with `.` or `/` leads on to more.
    std::set<std::string> candidates;
};

//! What could stand at the end of `text`, which is a dot command or the start of a statement. The tables that it and
//! `after` name give the columns. Names are read through `connection`; any that cannot be read are left out.
Completions Complete(Connection &connection, const std::string &text, const std::string &after);

} // namespace stoker::shell
