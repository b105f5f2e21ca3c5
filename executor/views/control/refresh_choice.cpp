#include "executor/views/control/refresh_choice.hpp"

namespace stoker {
namespace {

bool HasNewRowsToAppend(const RefreshCause &cause, const Changes &changes) {
    // A new query appends nothing by itself, though it brings other definitions and sources with it.
    return changes.sources > Change::UNKNOWN || (changes.definitions && !changes.text) ||
           (changes.has_new_source && cause.saw_commit);
}

bool MayBeStale(const Changes &changes) {
    return changes.sources != Change::NONE || changes.has_new_source || changes.layout || changes.text ||
           changes.definitions || changes.environment || changes.own_rows != Change::NONE || changes.has_lost_files;
}

} // namespace

RefreshMethod Choose(const ViewShape &view, const RefreshCause &cause, const Changes &changes) {
    if (view.append) {
        return !cause.only_if_changed || HasNewRowsToAppend(cause, changes) ? RefreshMethod::APPEND
                                                                            : RefreshMethod::SKIP;
    }
    const bool is_asked_for = !cause.only_if_changed && (cause.force || view.is_volatile || !view.has_run);
    if (!is_asked_for && !MayBeStale(changes)) {
        return RefreshMethod::SKIP;
    }
    const bool keeps_table = view.columns_fit && !view.is_costly_to_empty && !changes.has_lost_files;
    return keeps_table ? RefreshMethod::REPLACE : RefreshMethod::REBUILD;
}

} // namespace stoker
