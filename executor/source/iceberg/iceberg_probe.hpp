#pragma once

#include "executor/source/remote/table_probe.hpp"

namespace stoker {

//! A poll is two requests to the catalog. The files are the manifest list, the manifests, and what those name.
std::unique_ptr<TableProbe> MakeIcebergProbe();

} // namespace stoker
