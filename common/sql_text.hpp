#pragma once

#include <string>
#include <string_view>

namespace stoker {

//! Lower-cases ASCII letters only, which is how DuckDB compares names.
std::string FoldCase(std::string_view name);
bool EqualsIgnoringCase(std::string_view left, std::string_view right);

//! Both take the text for UTF-8.
bool ContinuesCharacter(char byte);
size_t CountCharacters(std::string_view text);

//! Always in double quotes: for SQL that we run.
std::string QuoteName(std::string_view name);
//! In double quotes only if it would not read back otherwise: for SQL and names that people read.
std::string QuoteNameIfNeeded(std::string_view name);
std::string QuoteString(std::string_view text);

} // namespace stoker
