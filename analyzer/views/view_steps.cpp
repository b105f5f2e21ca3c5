#include "analyzer/views/view_steps.hpp"

#include "catalog/views/view_definition.hpp"
#include "common/overloaded.hpp"

#include <fmt/format.h>

namespace stoker {

namespace {

std::string_view WorkOf(ViewChange change) {
    switch (change) {
    case ViewChange::CREATE:
        return "build and fill";
    case ViewChange::CREATE_EMPTY:
        return "build, without rows,";
    case ViewChange::TAKE_OVER:
        return "take over the rows of";
    case ViewChange::RENAME:
        return "rename the table of";
    case ViewChange::DROP:
        return "remove the table of";
    }
    return {};
}

} // namespace

std::string Describe(const ViewStep &step) {
    return std::visit(
        Overloaded{
            [](const FinishViewChange &finish) {
                return fmt::format("{} {}", WorkOf(finish.change), finish.view.Display());
            },
            [](const RequestRefresh &request) {
                return fmt::format("queue a refresh of {}{}{}", request.view.Display(),
                                   request.force ? ", changed or not" : "", request.wait ? ", and wait for it" : "");
            },
            [](const FollowViewChange &follow) {
                return fmt::format("store the new {} of {} beside its rows",
                                   follow.sets_comment ? "comment" : "definition", follow.view->table.Display());
            },
            [](const RefreshUnscheduledView &refresh) {
                return fmt::format("refresh the unscheduled view {} in this process{}", refresh.view->table.Display(),
                                   refresh.force ? ", changed or not" : "");
            },
            [](const DropUnscheduledView &drop) { return "remove the unscheduled view " + drop.view->table.Display(); },
            [](const CancelRefresh &cancel) { return "cancel the refresh of " + cancel.view.Display(); },
            [](const WaitForViews &wait) {
                return wait.view ? fmt::format("wait for {} and its parents", wait.view->Display())
                                 : "wait for all materialized views";
            },
        },
        step);
}

} // namespace stoker
