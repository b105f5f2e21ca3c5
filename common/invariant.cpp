#include "common/invariant.hpp"

#include "common/log.hpp"

#include <fmt/format.h>

namespace stoker {

void FailInvariant(const char *condition, const char *file, int line) {
    const auto message = fmt::format("a bug in Stoker: {} does not hold ({}:{})", condition, file, line);
    LogFailure(message);
    throw BrokenInvariant(message);
}

} // namespace stoker
