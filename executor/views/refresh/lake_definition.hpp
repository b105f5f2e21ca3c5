#pragma once

#include "catalog/views/view_definition.hpp"

#include <optional>
#include <string>

namespace stoker {

class Databases;

// A view's definition as its lake holds it, for processes whose store lacks it.

struct DefinitionInLake {
    ViewDefinition view;
    //! Its query held a credential, which was left out. It says what the view is, but cannot run.
    bool is_redacted = false;
};

//! `view` is located. The text names its own lake as such, since a copy or another store has another id for it.
std::string EncodeLakeDefinition(const ViewDefinition &view);
//! `lake` is any table of the lake that held the text. The result is not located. Nothing for text that is not a
//! definition; throws SqlError for a newer format.
std::optional<DefinitionInLake> DecodeLakeDefinition(const std::string &text, const TableRef &lake,
                                                     const Databases &databases);

} // namespace stoker
