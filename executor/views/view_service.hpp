#pragma once

#include "analyzer/views/view_steps.hpp"
#include "executor/views/control/view_status.hpp"
#include "executor/views/view_services.hpp"

#include <memory>
#include <stop_token>
#include <vector>

namespace stoker {

struct CatalogSnapshot;
struct StatementContext;

namespace rewrite {
class QueryRewriter;
}

//! Keeps materialized views fresh. Thread-safe.
class ViewService {
public:
    explicit ViewService(const ViewServices &services);
    ~ViewService();

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const ViewStep &step, StatementContext &statement);

    //! The store's views in the order of their keys, then the unscheduled ones. With a shared store it asks for the
    //! other processes' reports.
    [[nodiscard]] std::vector<ViewStatus> Status(const std::stop_token &stop = {});

    rewrite::QueryRewriter &Rewriter();

    //! This process has written to a source, or attached or detached a database. Quick.
    void SourcesChanged();
    //! A commit may have dropped these tables, or, where a name is empty, the schema. Forgets the views that are gone.
    //! `before` holds the definitions as they were when the drop was bound. It waits for some seconds at most.
    void TablesDropped(const std::vector<TableRef> &tables, const CatalogSnapshot &before, const std::stop_token &stop);
    //! A commit has dropped or reused these names, which an unscheduled view had. Removes what is left of each.
    void ForgetUnscheduled(const std::vector<TableRef> &dropped, const std::vector<TableRef> &replaced,
                           const std::stop_token &stop);

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace stoker
