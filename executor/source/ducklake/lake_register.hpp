#pragma once

#include "catalog/lake_identity.hpp"
#include "common/mutex.hpp"
#include "executor/source/ducklake/lake_survey.hpp"

namespace stoker {

class LakeFollower;

//! Keeps the ids of the attached lakes in step with the store's records of lakes. Thread-safe.
class LakeRegister {
public:
    //! `on_records_due` is called, under a lock, when DueRecords has come to give something.
    LakeRegister(StoreSurroundings store, std::function<void()> on_records_due);

    //! True if any id may have changed.
    bool Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    [[nodiscard]] SurveyedLake Survey(BackgroundConnection &connection, const LakeAttachment &lake) const;

    //! Gives each surveyed follower its id. It costs little unless something has changed, and runs no SQL.
    //! True if a lake that has not been surveyed could have a better claim to one of the ids.
    bool AssignIds(const std::vector<std::shared_ptr<LakeFollower>> &followers);
    //! What the store should record, as of the last AssignIds.
    [[nodiscard]] std::vector<CatalogChange> DueRecords() const;

private:
    using Basis = std::vector<std::pair<std::string, std::shared_ptr<const SurveyedLake>>>;

    const StoreSurroundings store;
    const std::function<void()> on_records_due;

    mutable Mutex mutex;
    Definitions<LakeDefinition> recorded STOKER_GUARDED_BY(mutex);
    LakeReferences references STOKER_GUARDED_BY(mutex);
    //! The aliases and surveys that `identities` came from. Nothing if the store has changed since.
    std::optional<Basis> basis STOKER_GUARDED_BY(mutex);
    std::vector<IdentifiedLake> identities STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
