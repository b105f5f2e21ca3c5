#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stoker {

//! What stands between the quotes of `quoted`. A doubled quote is one, and `with_escapes` a backslash works as in
//! `E''`.
std::string Unescape(std::string_view quoted, bool with_escapes);

//! The offset of the first zero byte or invalid UTF-8. DuckDB and JSON can hold neither.
std::optional<size_t> FindInvalidCharacter(std::string_view text);

} // namespace stoker
