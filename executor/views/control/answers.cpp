#include "executor/views/control/answers.hpp"

#include <algorithm>

namespace stoker {

void Answer(Transition &step, const ParkedRequest &parked, const ViewAnswer &answer) {
    step.effects.emplace_back(effect::Answer{parked.request.token, parked.is_remote, answer});
}

void AnswerIf(Transition &step, TrackedView &view, const std::function<bool(const ParkedRequest &)> &selects,
              const ViewAnswer &answer) {
    std::erase_if(view.requests, [&](const ParkedRequest &parked) {
        const bool is_selected = selects(parked);
        if (is_selected) {
            Answer(step, parked, answer);
        }
        return is_selected;
    });
}

void AnswerAll(Transition &step, TrackedView &view, RequestKind kind, const std::string &error) {
    if (!view.requests.empty()) {
        AnswerIf(step, view, [&](const ParkedRequest &parked) { return parked.request.kind == kind; }, {error});
    }
}

void AnswerForMissingView(Transition &step, const ParkedRequest &parked) {
    const auto &request = parked.request;
    if (request.kind == RequestKind::FINISH || request.kind == RequestKind::ABANDON) {
        Answer(step, parked, {WhyAbandoned(step.views, request.view_id)});
    } else {
        Answer(step, parked, {request.kind == RequestKind::WAIT ? "" : "it has been dropped or replaced"});
    }
}

std::string WhyAbandoned(const TrackedViews &views, int64_t view_id) {
    const auto found = std::ranges::find(views.abandoned, view_id, &std::pair<int64_t, std::string>::first);
    return found == views.abandoned.end() ? "" : found->second;
}

ViewAnswer AnswerOf(const RunState &state, bool skipped) {
    return {"", skipped, skipped ? 0 : state.written_rows,
            std::chrono::duration_cast<std::chrono::milliseconds>(state.last_success_duration).count()};
}

} // namespace stoker
