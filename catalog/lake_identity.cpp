#include "catalog/lake_identity.hpp"

#include "catalog/definitions.hpp"
#include "common/sql_text.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

namespace stoker {

namespace {

//! Bounds a record whose lake keeps replacing its schemas.
constexpr size_t MAX_LINEAGE = 64;

//! From the weakest to the strongest.
enum class Claim { NONE, FORMAT_1, MOVED, SIMILAR_PLACE, SAME_PLACE };

bool AreRelated(const std::vector<std::string> &left, const std::vector<std::string> &right) {
    return std::ranges::find_first_of(left, right) != left.end();
}

bool Shared(const std::string &left, const std::string &right) {
    return !left.empty() && left == right;
}

bool IsOnePlace(const LakePlace &left, const LakePlace &right) {
    return std::tie(left.path, left.address, left.database, left.schema) ==
           std::tie(right.path, right.address, right.database, right.schema);
}

class Identifier {
public:
    Identifier(const std::vector<LakeToIdentify> &attached, const Definitions<LakeDefinition> &recorded,
               const LakeReferences &references, const StoreSurroundings &store)
        : attached(attached), recorded(recorded), references(references), store(store), identities(attached.size()) {}

    std::vector<IdentifiedLake> Run() {
        std::map<std::string, size_t> holders;
        for (const auto &bid : Bids()) {
            if (identities[bid.lake].id.empty()) {
                const auto holder = holders.try_emplace(bid.id, bid.lake).first->second;
                if (IsOnePlace(attached[holder].seen.place, attached[bid.lake].seen.place)) {
                    Grant(bid);
                }
            }
        }
        for (size_t lake = 0; lake < attached.size(); lake++) {
            if (identities[lake].id.empty()) {
                NameAnew(lake, holders);
            }
        }
        return std::move(identities);
    }

private:
    struct Bid {
        Claim claim = Claim::NONE;
        bool has_known_alias = false;
        size_t lake = 0;
        std::string id;
    };

    //! The best first. Among equals, the lake that was attached first.
    [[nodiscard]] std::vector<Bid> Bids() const {
        std::vector<Bid> bids;
        for (size_t lake = 0; lake < attached.size(); lake++) {
            const auto &seen = attached[lake].seen;
            const auto bid = [&](Claim claim, const std::string &id) {
                if (claim != Claim::NONE) {
                    bids.push_back({claim, references.Has(id, attached[lake].alias), lake, id});
                }
            };
            for (const auto &[id, record] : recorded) {
                bid(AreRelated(seen.lineage, record->lineage) ? ClaimOn(*record, seen) : Claim::NONE, id);
            }
            if (references.Has(seen.format_1_id) && !recorded.Find(seen.format_1_id)) {
                bid(Claim::FORMAT_1, seen.format_1_id);
            }
        }
        std::ranges::stable_sort(bids, std::greater(),
                                 [](const Bid &bid) { return std::pair(bid.claim, bid.has_known_alias); });
        return bids;
    }

    //! A file that has come along with the store takes precedence over the one that was left behind.
    [[nodiscard]] LakePlace PresentPlace(LakePlace place) const {
        if (!place.path.empty() && !place.from_store.empty() && !store.folder.empty()) {
            if (const auto path = (store.folder / place.from_store).lexically_normal(); store.may_exist(path)) {
                place.path = path;
            }
        }
        return place;
    }

    [[nodiscard]] Claim ClaimOn(const LakeDefinition &record, const SeenLake &seen) const {
        const auto &old = record.place;
        const auto &now = seen.place;
        if (IsOnePlace(PresentPlace(old), now)) {
            return Claim::SAME_PLACE;
        }
        // A server's address changes in a failover, and its identifier in an upgrade.
        if (old.database == now.database && old.schema == now.schema &&
            (Shared(old.path, now.path) || Shared(old.system, now.system) || Shared(old.address, now.address) ||
             (old.path.empty() && Shared(old.from_store, now.from_store)))) {
            return Claim::SIMILAR_PLACE;
        }
        return IsVacated(record, seen) ? Claim::MOVED : Claim::NONE;
    }

    [[nodiscard]] bool IsVacated(const LakeDefinition &record, const SeenLake &seen) const {
        const auto place = PresentPlace(record.place);
        if (const auto vacated = seen.vacated.find(record.id); vacated != seen.vacated.end()) {
            return vacated->second == record.place;
        }
        if (place.host != store.host && !place.path.empty()) {
            return false;
        }
        return (!place.path.empty() && !store.may_exist(place.path)) ||
               std::ranges::any_of(attached, [&](const LakeToIdentify &other) {
                   return IsOnePlace(place, other.seen.place) && !AreRelated(record.lineage, other.seen.lineage);
               });
    }

    void Grant(const Bid &bid) {
        const auto &seen = attached[bid.lake].seen;
        auto &identity = identities[bid.lake];
        identity.id = bid.id;
        identity.is_provisional = bid.claim != Claim::SAME_PLACE;
        const auto *known = recorded.Find(bid.id);
        if (!known) {
            // Under another alias it may be a copy that was attached before the lake itself.
            identity.record =
                bid.has_known_alias ? std::optional(LakeDefinition{bid.id, seen.lineage, seen.place}) : std::nullopt;
            return;
        }
        // Processes that see one lake differently must not take turns at correcting the record.
        auto record = **known;
        if (bid.claim == Claim::MOVED || (bid.claim == Claim::SAME_PLACE && store.shared_database.empty())) {
            record.place = seen.place;
        }
        for (const auto &uuid : seen.lineage) {
            if (std::ranges::count(record.lineage, uuid) == 0) {
                record.lineage.push_back(uuid);
            }
        }
        if (record.lineage.size() > MAX_LINEAGE) {
            record.lineage = seen.lineage;
        }
        identity.record = record == **known ? std::nullopt : std::optional(std::move(record));
    }

    void NameAnew(size_t lake, const std::map<std::string, size_t> &holders) {
        const auto &[lineage, place, format_1_id, vacated] = attached[lake].seen;
        auto &identity = identities[lake];
        const auto key = fmt::format("{}\n{}\n{}\n{}\n{}", lineage.empty() ? format_1_id : lineage.front(), place.path,
                                     place.address, place.database, place.schema);
        // A lake that was moved away has taken this place's first id with it.
        for (uint64_t seed = 0; identity.id.empty() || recorded.Find(identity.id); seed++) {
            identity.id = fmt::format("{:016x}", XXH3_64bits_withSeed(key.data(), key.size(), seed));
        }
        // Once it has been seen beside its original, a copy must never pass for that lake after a move.
        const bool is_copy = std::ranges::any_of(holders, [&, &own = lineage](const auto &holder) {
            return recorded.Find(holder.first) && AreRelated(own, attached[holder.second].seen.lineage);
        });
        if (is_copy || references.Has(identity.id)) {
            identity.record = {identity.id, lineage, place};
        }
    }

    const std::vector<LakeToIdentify> &attached;
    const Definitions<LakeDefinition> &recorded;
    const LakeReferences &references;
    const StoreSurroundings &store;
    std::vector<IdentifiedLake> identities;
};

using Reference = std::pair<std::string, std::string>;

Reference ReferenceOf(const TableRef &table) {
    return {std::string(LakeIdIn(table.database_id)), FoldCase(table.database)};
}

std::vector<Reference> ReferencesOf(const ViewDefinition &view) {
    std::vector<Reference> references{ReferenceOf(view.table), ReferenceOf(view.Storage())};
    std::ranges::transform(view.sources, std::back_inserter(references), ReferenceOf);
    return references;
}

std::vector<Reference> ReferencesOf(const TaskDefinition &task) {
    std::vector<Reference> references;
    std::ranges::transform(task.databases, std::back_inserter(references), ReferenceOf);
    std::ranges::transform(task.search_path, std::back_inserter(references), ReferenceOf);
    return references;
}

std::vector<Reference> ReferencesOf(const LookupIndexDefinition &index) {
    return {ReferenceOf(index.table)};
}

std::vector<Reference> ReferencesOf(const JobDefinition &job) {
    std::vector<Reference> references;
    references.reserve(job.lakes.size() + job.tables.size());
    for (const auto &lake : job.lakes) {
        references.emplace_back(lake.id, FoldCase(lake.alias));
    }
    for (const auto &item : job.tables) {
        references.push_back(ReferenceOf(item.table));
    }
    return references;
}

} // namespace

bool LakeReferences::Update(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    bool has_changed = false;
    const auto count = [&](const auto *definition, int64_t step) {
        for (const auto &reference : definition ? ReferencesOf(**definition) : std::vector<Reference>()) {
            const auto entry = counts.try_emplace(reference, 0).first;
            has_changed |= entry->second == 0 || entry->second + step == 0;
            entry->second += step;
            if (entry->second == 0) {
                counts.erase(entry);
            }
        }
    };
    const auto visit = [&](const std::string &, const auto *old_definition, const auto *new_definition) {
        count(new_definition, 1);
        count(old_definition, -1);
    };
    Diff(before.views, after.views, visit);
    Diff(before.lookup_indexes, after.lookup_indexes, visit);
    Diff(before.tasks, after.tasks, visit);
    Diff(before.jobs, after.jobs, visit);
    return has_changed;
}

bool LakeReferences::Has(const std::string &id) const {
    const auto first = counts.lower_bound({id, ""});
    return !id.empty() && first != counts.end() && first->first.first == id;
}

bool LakeReferences::Has(const std::string &id, const std::string &alias) const {
    return counts.contains({id, FoldCase(alias)});
}

std::vector<IdentifiedLake> IdentifyLakes(const std::vector<LakeToIdentify> &attached,
                                          const Definitions<LakeDefinition> &recorded, const LakeReferences &references,
                                          const StoreSurroundings &store) {
    return Identifier(attached, recorded, references, store).Run();
}

} // namespace stoker
