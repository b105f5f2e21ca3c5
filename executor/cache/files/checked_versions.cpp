#include "executor/cache/files/checked_versions.hpp"

namespace stoker {
namespace {

//! About 40 MB. Past it the store is asked again.
constexpr size_t MAX_ANSWERS = 100'000;

} // namespace

std::optional<StoreVersion> CheckedVersions::Find(const std::string &path, const std::string &endpoint,
                                                  AttachedSnapshot registered) const {
    const Lock lock(mutex);
    const auto found = answers.find(path);
    if (found == answers.end() || found->second.endpoint != endpoint) {
        return std::nullopt;
    }
    const auto after = found->second.after_snapshot.find(registered.attachment);
    if (after == found->second.after_snapshot.end() || after->second < registered.snapshot_id) {
        return std::nullopt;
    }
    return found->second.version;
}

void CheckedVersions::Record(const std::string &path, const std::string &endpoint, const StoreVersion &version,
                             std::optional<AttachedSnapshot> moment) {
    const Lock lock(mutex);
    if (const auto found = answers.find(path);
        found != answers.end() && (found->second.endpoint != endpoint || found->second.version != version)) {
        answers.erase(found);
    }
    if (!moment) {
        return;
    }
    if (answers.size() >= MAX_ANSWERS && !answers.contains(path)) {
        answers.erase(answers.begin());
    }
    auto &after = answers.try_emplace(path, Answer{endpoint, version}).first->second.after_snapshot[moment->attachment];
    after = std::max(after, moment->snapshot_id);
}

void CheckedVersions::Forget(const std::string &path) {
    const Lock lock(mutex);
    answers.erase(path);
}

} // namespace stoker
