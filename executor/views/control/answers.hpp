#pragma once

#include "executor/views/control/tracked_view.hpp"

namespace stoker {

// These answer parked requests, and evaluate nothing.

void Answer(Transition &step, const ParkedRequest &parked, const ViewAnswer &answer);
void AnswerIf(Transition &step, TrackedView &view, const std::function<bool(const ParkedRequest &)> &selects,
              const ViewAnswer &answer);
void AnswerAll(Transition &step, TrackedView &view, RequestKind kind, const std::string &error);
void AnswerForMissingView(Transition &step, const ParkedRequest &parked);
//! Empty unless the view's last creation, rename or drop was given up.
std::string WhyAbandoned(const TrackedViews &views, int64_t view_id);
//! What a refresh that left this state tells those who asked for it.
ViewAnswer AnswerOf(const RunState &state, bool skipped);

} // namespace stoker
