#pragma once

#include "parser/ast/statement.hpp"

#include <string>

namespace stoker {

//! SQL that parses to an equal statement. It has no final `;`.
std::string Print(const ast::Statement &statement);

//! `a.b."c d"`
std::string Print(const ast::QualifiedName &name);

} // namespace stoker
