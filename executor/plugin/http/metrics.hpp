#pragma once

#include <string>

namespace stoker {

struct StatusSnapshot;

//! In Prometheus's text format. Counters are this process's alone, because a sum over processes would fall
//! whenever one left, and Prometheus would take that for a reset.
std::string RenderMetrics(const StatusSnapshot &status);

} // namespace stoker
