#include "executor/source/ducklake/lake_register.hpp"

#include "executor/source/ducklake/lake_follower.hpp"

namespace stoker {

LakeRegister::LakeRegister(StoreSurroundings store, std::function<void()> on_records_due)
    : store(std::move(store)), on_records_due(std::move(on_records_due)) {}

bool LakeRegister::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    const Lock lock(mutex);
    if (!references.Update(before, after) && before.lakes == after.lakes) {
        return false;
    }
    recorded = after.lakes;
    basis.reset();
    return true;
}

SurveyedLake LakeRegister::Survey(BackgroundConnection &connection, const LakeAttachment &lake) const {
    Lock lock(mutex);
    const auto known = recorded;
    lock.unlock();
    return SurveyLake(connection, lake, known, store);
}

bool LakeRegister::AssignIds(const std::vector<std::shared_ptr<LakeFollower>> &followers) {
    const Lock lock(mutex);
    Basis now;
    std::vector<LakeFollower *> surveyed;
    for (const auto &follower : followers) {
        if (auto survey = follower->Survey()) {
            now.emplace_back(follower->Attachment().alias, std::move(survey));
            surveyed.push_back(follower.get());
        }
    }
    const bool is_complete = surveyed.size() == followers.size();
    if (basis != now) {
        std::vector<LakeToIdentify> attached;
        for (const auto &[alias, survey] : now) {
            attached.push_back({alias, survey->seen});
        }
        identities = IdentifyLakes(attached, recorded, references, store);
        for (size_t index = 0; index < surveyed.size(); index++) {
            surveyed[index]->SetId(identities[index].id, *now[index].second);
        }
        basis = std::move(now);
        if (std::ranges::any_of(identities, [](const auto &identity) { return identity.record.has_value(); })) {
            on_records_due();
        }
    }
    return !is_complete && std::ranges::any_of(identities, &IdentifiedLake::is_provisional);
}

std::vector<CatalogChange> LakeRegister::DueRecords() const {
    const Lock lock(mutex);
    std::vector<CatalogChange> changes;
    for (const auto &identity : identities) {
        if (identity.record && std::ranges::count(changes, identity.id, &CatalogChange::key) == 0) {
            changes.push_back(Put("record", *identity.record));
        }
    }
    return changes;
}

} // namespace stoker
