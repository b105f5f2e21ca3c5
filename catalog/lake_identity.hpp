#pragma once

#include "catalog/catalog_snapshot.hpp"
#include "catalog/lake_definition.hpp"

#include <filesystem>
#include <functional>
#include <map>
#include <set>

// Which of the store's lakes each attached lake is. DuckLake gives a lake no id, and a copy has all its UUIDs, so a
// lake is known by its lineage and its place:
//
// - A related lake in the same place is that lake, even if it was restored.
// - One in another place has been moved, if the old place provably no longer holds it.
// - Any other is a copy, or a new lake. Its id is a hash of both, which every process arrives at.
namespace stoker {

//! An attached lake, as it was found.
struct SeenLake {
    std::vector<std::string> lineage;
    LakePlace place;
    //! What stored format 1 called it, and every copy of it.
    std::string format_1_id;
    //! The recorded lakes of the same server whose database, or whose schema's lake, was not there any more.
    std::map<std::string, LakePlace> vacated;

    bool operator==(const SeenLake &) const = default;
};

struct LakeToIdentify {
    std::string alias;
    SeenLake seen;
};

//! Where the store is, from this process.
struct StoreSurroundings {
    //! Empty unless the store is a local file.
    std::filesystem::path folder;
    //! These two are empty unless the store is shared: its alias, and this machine's name.
    std::string shared_database;
    std::string host;
    //! False only if there is certainly no such file.
    std::function<bool(const std::filesystem::path &)> may_exist;
};

//! The lake ids that the other definitions use, and under which aliases.
class LakeReferences {
public:
    //! Costs what changed. True if an id or an alias came or went.
    bool Update(const CatalogSnapshot &before, const CatalogSnapshot &after);
    [[nodiscard]] bool Has(const std::string &id) const;
    [[nodiscard]] bool Has(const std::string &id, const std::string &alias) const;

private:
    std::map<std::pair<std::string, std::string>, int64_t> counts;
};

struct IdentifiedLake {
    std::string id;
    //! The id is its own only for as long as no lake with a better claim is attached.
    bool is_provisional = false;
    //! What the store should say, if it does not yet.
    std::optional<LakeDefinition> record;
};

//! One for each of `attached`. Two get the same id only if they are in the same place.
std::vector<IdentifiedLake> IdentifyLakes(const std::vector<LakeToIdentify> &attached,
                                          const Definitions<LakeDefinition> &recorded, const LakeReferences &references,
                                          const StoreSurroundings &store);

} // namespace stoker
