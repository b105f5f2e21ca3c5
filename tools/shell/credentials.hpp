#pragma once

#include <string_view>

namespace stoker::shell {

//! Whether this SQL, which may be misspelled, looks as if it holds a password or key. It errs towards yes.
bool MayHoldCredential(std::string_view sql);

} // namespace stoker::shell
