#pragma once

#include "catalog/table_ref.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

namespace stoker {

enum class ViewChange { CREATE, CREATE_EMPTY, TAKE_OVER, RENAME, DROP };

//! Waits until a view's table has followed its definition. If that fails, the definition is put back.
struct FinishViewChange {
    ViewChange change = ViewChange::CREATE;
    TableRef view;
    int64_t view_id = 0;
    //! Of a view that is to be filled.
    std::string pool;
};

struct RequestRefresh {
    TableRef view;
    bool force = false;
    //! Whether to wait for the refresh and return its outcome as a row.
    bool wait = false;
    //! It is refreshed for a child's sake, and returns no row.
    bool is_parent = false;
};

struct CancelRefresh {
    TableRef view;
};

struct WaitForViews {
    //! Nothing means all views.
    std::optional<TableRef> view;
};

struct ViewDefinition;

//! After a change that needs no build: gives the view's lake the new definition, and its table the new comment.
struct FollowViewChange {
    std::shared_ptr<const ViewDefinition> view;
    bool sets_comment = false;
};

struct RefreshUnscheduledView {
    std::shared_ptr<const ViewDefinition> view;
    bool force = false;
    bool is_parent = false;
};

struct DropUnscheduledView {
    std::shared_ptr<const ViewDefinition> view;
};

using ViewStep = std::variant<FinishViewChange, FollowViewChange, RequestRefresh, RefreshUnscheduledView,
                              DropUnscheduledView, CancelRefresh, WaitForViews>;

std::string Describe(const ViewStep &step);

} // namespace stoker
