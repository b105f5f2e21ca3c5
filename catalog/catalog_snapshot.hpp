#pragma once

#include "catalog/views/view_links.hpp"
#include "common/persistent_map.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace stoker {

struct PoolDefinition;
struct GroupDefinition;
struct ViewDefinition;
struct TaskDefinition;
struct JobDefinition;
struct LookupIndexDefinition;
struct LakeDefinition;
struct TableRef;

//! By each definition's Key().
template <class Definition>
using Definitions = PersistentMap<std::string, std::shared_ptr<const Definition>>;

//! Sets the definition under `key`, or erases it when the pointer is null.
struct CatalogChange {
    template <class... Kinds>
    using OneOf = std::variant<std::shared_ptr<const Kinds>...>;

    std::string key;
    OneOf<PoolDefinition, GroupDefinition, ViewDefinition, TaskDefinition, JobDefinition, LookupIndexDefinition,
          LakeDefinition>
        definition;
    //! For EXPLAIN, such as "create" or "cancel". The definition's own description follows it.
    std::string action;
    //! What an erase removes, for EXPLAIN.
    std::string erased;
};

template <class Definition>
CatalogChange Put(std::string action, Definition definition) {
    auto key = definition.Key();
    return {std::move(key), std::make_shared<const Definition>(std::move(definition)), std::move(action), {}};
}

template <class Definition>
CatalogChange Erase(const Definition &definition) {
    return {definition.Key(), std::shared_ptr<const Definition>(), "drop", Describe(definition)};
}

//! One line, for EXPLAIN.
std::string Describe(const CatalogChange &change);

//! Every definition at one version. Published as const and shared; a copy costs a few pointers.
struct CatalogSnapshot {
    //! The built-in pools and groups, at version 0.
    static CatalogSnapshot Initial();

    void Apply(const CatalogChange &change);

    //! These ignore case, and give null for a miss.
    [[nodiscard]] const PoolDefinition *FindPool(std::string_view name) const;
    [[nodiscard]] const GroupDefinition *FindGroup(std::string_view name) const;
    [[nodiscard]] const ViewDefinition *FindView(const TableRef &table) const;
    [[nodiscard]] const TaskDefinition *FindTask(std::string_view name) const;
    [[nodiscard]] const LookupIndexDefinition *FindLookupIndex(const TableRef &table) const;

    uint64_t version = 0;
    Definitions<PoolDefinition> pools;
    Definitions<GroupDefinition> groups;
    Definitions<ViewDefinition> views;
    Definitions<TaskDefinition> tasks;
    Definitions<JobDefinition> jobs;
    Definitions<LookupIndexDefinition> lookup_indexes;
    Definitions<LakeDefinition> lakes;
    ViewLinks view_links;
    //! The highest id among the jobs. The newest job must never be erased, or its id would be given out again.
    int64_t last_job_id = 0;
};

} // namespace stoker
