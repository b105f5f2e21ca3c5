#pragma once

#include <stdexcept>

namespace stoker::incremental {

//! The query has a construct whose change cannot be computed. The text names it, as in "it calls random()".
struct Unmaintainable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace stoker::incremental
