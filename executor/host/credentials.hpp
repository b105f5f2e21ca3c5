#pragma once

#include <string>

namespace stoker {

//! The SQL without the passwords, keys and signatures of the URLs and connection strings in it.
std::string WithoutCredentials(const std::string &sql);
//! Whether it has one of those, or gives a password or key to an option or a function.
bool HoldsCredential(const std::string &sql);

} // namespace stoker
