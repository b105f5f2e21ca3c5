#include "catalog/catalog_snapshot.hpp"

#include "catalog/definitions.hpp"
#include "catalog/table_ref.hpp"
#include "common/overloaded.hpp"
#include "common/sql_text.hpp"

#include <fmt/format.h>

namespace stoker {

namespace {

template <class Definition>
const Definition *Find(const Definitions<Definition> &definitions, const std::string &key) {
    const auto *found = definitions.Find(key);
    return found ? found->get() : nullptr;
}

} // namespace

std::string Describe(const CatalogChange &change) {
    const auto describe = [&](const auto &definition) { return definition ? Describe(*definition) : change.erased; };
    return fmt::format("{} {}", change.action, std::visit(describe, change.definition));
}

CatalogSnapshot CatalogSnapshot::Initial() {
    CatalogSnapshot catalog;
    for (auto &pool : BuiltInPools()) {
        catalog.Apply(Put("create", std::move(pool)));
    }
    for (auto &group : BuiltInGroups()) {
        catalog.Apply(Put("create", std::move(group)));
    }
    return catalog;
}

void CatalogSnapshot::Apply(const CatalogChange &change) {
    const auto apply = [&](auto &definitions, const auto &definition) {
        if (definition) {
            definitions.Set(change.key, definition);
        } else {
            definitions.Erase(change.key);
        }
    };
    std::visit(
        Overloaded{[&](const std::shared_ptr<const PoolDefinition> &pool) { apply(pools, pool); },
                   [&](const std::shared_ptr<const GroupDefinition> &group) { apply(groups, group); },
                   [&](const std::shared_ptr<const ViewDefinition> &view) {
                       view_links.Update(Find(views, change.key), view.get());
                       apply(views, view);
                   },
                   [&](const std::shared_ptr<const LookupIndexDefinition> &index) { apply(lookup_indexes, index); },
                   [&](const std::shared_ptr<const TaskDefinition> &task) { apply(tasks, task); },
                   [&](const std::shared_ptr<const LakeDefinition> &lake) { apply(lakes, lake); },
                   [&](const std::shared_ptr<const JobDefinition> &job) {
                       apply(jobs, job);
                       last_job_id = std::max(last_job_id, job ? job->id : 0);
                   }},
        change.definition);
}

const PoolDefinition *CatalogSnapshot::FindPool(std::string_view name) const {
    return Find(pools, FoldCase(name));
}

const GroupDefinition *CatalogSnapshot::FindGroup(std::string_view name) const {
    return Find(groups, FoldCase(name));
}

const ViewDefinition *CatalogSnapshot::FindView(const TableRef &table) const {
    return Find(views, table.Key());
}

const TaskDefinition *CatalogSnapshot::FindTask(std::string_view name) const {
    return Find(tasks, FoldCase(name));
}

const LookupIndexDefinition *CatalogSnapshot::FindLookupIndex(const TableRef &table) const {
    return Find(lookup_indexes, table.Key());
}

} // namespace stoker
