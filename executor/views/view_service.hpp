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

//! Keeps materialized views fresh. Thread-safe.
class ViewService {
public:
    explicit ViewService(const ViewServices &services);
    ~ViewService();

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    void Run(const ViewStep &step, StatementContext &statement);
    //! In the order of their keys. With a shared store it asks for the other processes' reports.
    [[nodiscard]] std::vector<ViewStatus> Status(const std::stop_token &stop = {});

    //! A commit changed these tables or plain views of a DuckDB database. Lakes' commits come through the feed.
    //! One without a name stands for its whole schema, and one without a schema too for its database.
    void TablesChanged(const std::vector<TableRef> &tables);
    //! A commit may have dropped these tables, or, where a name is empty, the schema. Forgets the views that are gone.
    //! `before` holds the definitions as they were when the drop was bound.
    void TablesDropped(const std::vector<TableRef> &tables, const CatalogSnapshot &before);
    //! A database was attached, detached or given another alias.
    void DatabasesChanged();

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace stoker
