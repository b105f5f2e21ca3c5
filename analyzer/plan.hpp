#pragma once

#include "analyzer/lookup/lookup_steps.hpp"
#include "analyzer/result.hpp"
#include "analyzer/tasks/task_steps.hpp"
#include "analyzer/views/view_steps.hpp"
#include "analyzer/warmup/warm_up_steps.hpp"
#include "catalog/catalog_snapshot.hpp"

#include <string>
#include <variant>
#include <vector>

namespace stoker {

//! A line for EXPLAIN. Running it does nothing.
struct Note {
    std::string text;
};

//! Puts the session in a compute group.
struct UseGroup {
    std::string name;
};

//! A row of the statement's result that is known without running anything.
struct ReturnRow {
    ResultRow row;
};

using Step = std::variant<CatalogChange, Note, UseGroup, ReturnRow, ViewStep, AwaitTask, WarmUpStep, LookupStep>;

//! All CatalogChange steps commit first, together. The other steps then run in order.
struct Plan {
    void Add(Step step) { steps.push_back(std::move(step)); }

    [[nodiscard]] std::vector<CatalogChange> Changes() const;
    //! One line a step, as EXPLAIN prints it.
    [[nodiscard]] std::vector<std::string> Lines() const;

    std::vector<Step> steps;
};

} // namespace stoker
