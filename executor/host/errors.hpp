#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace stoker {

//! What to store, log or show for any exception: readable, without the SQL that we generated, and without credentials.
std::string ErrorText(const std::exception &error);

//! Whether the name of an argument, option or key ends as those of credentials do, in any letter case.
bool NamesCredential(std::string_view name);

//! The text without the passwords, keys and signatures of its URLs and connection strings.
std::string HideCredentials(std::string text);

//! True if DuckDB ended the query because it was interrupted.
bool IsInterrupt(const std::exception &error);

//! True if a transaction lost a race with another, so that trying again can succeed.
bool IsConflict(const std::exception &error);

} // namespace stoker
