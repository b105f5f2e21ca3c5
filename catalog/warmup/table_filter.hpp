#pragma once

#include "catalog/warmup/table_pattern.hpp"

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <vector>

namespace stoker {

//! The rules of `ON TABLES`, in canonical form. Immutable, and cheap to copy.
class TableFilter {
public:
    static constexpr size_t MAX_RULES = 10000;

    //! Matches nothing.
    TableFilter();
    //! Matches exactly the names that the rules do, whatever their order. Throws a SqlError with no position if
    //! comparing them would take too long.
    static TableFilter Canonical(std::vector<TablePattern> includes, std::vector<TablePattern> excludes);

    //! Any INCLUDE and no EXCLUDE, ignoring case.
    [[nodiscard]] bool Matches(std::string_view lake, std::string_view schema, std::string_view table) const;

    [[nodiscard]] const std::vector<TablePattern> &Includes() const;
    [[nodiscard]] const std::vector<TablePattern> &Excludes() const;
    //! `{"include":[...],"exclude":[...]}`
    [[nodiscard]] const std::string &ToString() const;

    bool operator==(const TableFilter &other) const;
    friend void from_json(const nlohmann::json &json, TableFilter &filter);

private:
    struct Rules;

    TableFilter(std::vector<TablePattern> includes, std::vector<TablePattern> excludes);

    std::shared_ptr<const Rules> rules;
};

void to_json(nlohmann::json &json, const TableFilter &filter);

} // namespace stoker
