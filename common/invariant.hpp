#pragma once

#include <stdexcept>

//! Checks what only a bug of ours can make false, in every build. It logs and throws, which fails the task or the
//! statement and leaves the process and the database alone. So keep it out of destructors.
#define STOKER_CHECK(condition) ((condition) ? void() : ::stoker::FailInvariant(#condition, __FILE_NAME__, __LINE__))

namespace stoker {

class BrokenInvariant : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

[[noreturn]] void FailInvariant(const char *condition, const char *file, int line);

} // namespace stoker
