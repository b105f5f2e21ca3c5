#include "executor/runtime/served_definitions.hpp"

#include "catalog/definitions.hpp"
#include "common/overloaded.hpp"
#include "executor/host/served_settings.hpp"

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

} // namespace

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
                              [](auto &) {}},
                   change.definition);
    }
    return changes;
}

} // namespace stoker
