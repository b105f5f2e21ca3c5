#include "executor/runtime/served_definitions.hpp"

#include "catalog/definitions.hpp"
#include "common/overloaded.hpp"
#include "executor/host/served_settings.hpp"

#include <set>

namespace stoker {

namespace {

//! Stopping or altering a definition does not make it this session's. Giving it again, as a start-up script does, or
//! giving it another query, does.
template <class Definition>
void NoteChange(duckdb::DatabaseInstance &database, std::shared_ptr<const Definition> &definition, bool is_given) {
    if (!definition || !is_given) {
        return;
    }
    auto stamped = std::make_shared<Definition>(*definition);
    stamped->endpoint_digest = NoteDefinedBySession(database, ServedDefinition(*definition));
    definition = std::move(stamped);
}

//! A CREATE OR REPLACE that keeps the rows is an alteration. Unlike ALTER it starts from nothing, so it has no digest.
bool IsGivenAgain(const ViewDefinition &earlier, const ViewDefinition &view) {
    return earlier.query != view.query || (earlier.endpoint_digest && !view.endpoint_digest);
}

template <class Definition>
void AddKeys(const std::shared_ptr<const Definition> *definition, std::set<std::string> &keys) {
    if (!definition || !*definition) {
        return;
    }
    keys.insert(ServedDefinition(**definition).key);
    // The view that is being replaced comes back if that fails.
    if constexpr (std::same_as<Definition, ViewDefinition>) {
        AddKeys(&(*definition)->previous, keys);
    }
}

} // namespace

void ForgetDropped(duckdb::DatabaseInstance &database, const CatalogSnapshot &before, const CatalogSnapshot &after) {
    std::set<std::string> had;
    std::set<std::string> has;
    const auto note = [&](const std::string &, const auto *old_definition, const auto *definition) {
        AddKeys(old_definition, had);
        AddKeys(definition, has);
    };
    Diff(before.views, after.views, note);
    Diff(before.tasks, after.tasks, note);
    Diff(before.jobs, after.jobs, note);
    Diff(before.lookup_indexes, after.lookup_indexes, note);
    for (const auto &key : had) {
        if (!has.contains(key)) {
            ForgetDefinition(database, key);
        }
    }
}

std::vector<CatalogChange> ServeWithSession(duckdb::DatabaseInstance &database, const CatalogSnapshot &before,
                                            std::vector<CatalogChange> changes) {
    for (auto &change : changes) {
        const bool creates = change.action == "create" || change.action == "replace" || change.action == "take over";
        std::visit(Overloaded{[&](std::shared_ptr<const ViewDefinition> &view) {
                                  const auto *earlier = view ? before.FindView(view->table) : nullptr;
                                  NoteChange(database, view, creates || (earlier && IsGivenAgain(*earlier, *view)));
                              },
                              [&](std::shared_ptr<const JobDefinition> &job) {
                                  NoteChange(database, job, !before.jobs.Find(change.key));
                              },
                              [&](std::shared_ptr<const LookupIndexDefinition> &index) {
                                  NoteChange(database, index, creates || !before.lookup_indexes.Find(change.key));
                              },
                              [&](std::shared_ptr<const TaskDefinition> &task) { NoteChange(database, task, creates); },
                              [](auto &) {}},
                   change.definition);
    }
    return changes;
}

} // namespace stoker
