#pragma once

#include "common/persistent_map.hpp"

#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace stoker {

struct ViewDefinition;

//! Finds views by the tables that they name, without a scan of all views. Everything is a TableRef's key.
class ViewLinks {
public:
    //! Either is null for a view that is created or dropped.
    void Update(const ViewDefinition *before, const ViewDefinition *after);

    //! The views that read the table or name it in DEPENDS ON.
    [[nodiscard]] std::vector<std::string> Users(const std::string &table) const;
    //! The views that name the table in TO.
    [[nodiscard]] std::vector<std::string> Writers(const std::string &table) const;

private:
    //! A set of (table, view).
    using Links = PersistentMap<std::pair<std::string, std::string>, std::monostate>;

    static std::vector<std::string> ViewsLinkedTo(const Links &links, const std::string &table);

    Links users;
    Links writers;
};

} // namespace stoker
