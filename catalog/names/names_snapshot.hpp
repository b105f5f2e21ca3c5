#pragma once

#include "common/persistent_tree.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace stoker {

//! DuckLake's id for a table or view. It survives a rename; CREATE OR REPLACE gives a new one.
using TableId = int64_t;

//! A table or plain view of one lake, spelled as it was created.
struct LakeName {
    TableId id = 0;
    std::string schema;
    std::string name;
    bool is_view = false;

    bool operator==(const LakeName &) const = default;
};

//! The names that begin in a given way, ignoring case. The default is all of them.
struct NameRange {
    std::string_view schema_prefix;
    //! Whether `schema_prefix` is the whole of the schema's name.
    bool whole_schema = false;
    std::string_view name_prefix;
};

//! One whole version of a lake's names, indexed by folded name and by id. Copies cost O(1) and are independent.
//! Both indexes, and all versions, share one allocation for each name, which lives while any of them holds it.
class NamesSnapshot {
public:
    using Visitor = std::function<void(const LakeName &)>;

    [[nodiscard]] size_t Size() const { return by_id.Size(); }
    [[nodiscard]] const LakeName *FindById(TableId id) const;
    //! Ignores case. Throws SqlError if several names differ only in case, which DuckLake's tables do not rule out.
    [[nodiscard]] const LakeName *Find(std::string_view schema, std::string_view name) const;

    //! In order of folded schema and name. Costs what it visits, plus O(log n) for each schema in the range.
    void Scan(const NameRange &range, const Visitor &visit) const;

    //! Creates the name, or renames the one with its id. O(log n).
    void Put(LakeName name);
    void Remove(TableId id);

    //! Visits each id that was created (the old name is null), dropped (the new one is) or renamed.
    //! Costs what changed. Against an empty snapshot it visits every name.
    friend void Diff(const NamesSnapshot &before, const NamesSnapshot &after,
                     const std::function<void(const LakeName *old_name, const LakeName *new_name)> &visit);

private:
    PersistentTree by_name;
    PersistentTree by_id;
};

} // namespace stoker
