#pragma once

#include "catalog/views/view_definition.hpp"
#include "executor/views/view_services.hpp"

#include <functional>
#include <stop_token>

// What work on a view needs of its databases, before it opens a connection.
namespace stoker {

//! Whether the table is in a lake where any other commit fails an open transaction, so that ours must be short.
bool TakesOneWriter(const ViewServices &services, const TableRef &table);
//! Makes the feed see every commit and ATTACH so far that matters to these views.
void SyncLakes(const ViewServices &services, const std::vector<const ViewDefinition *> &views,
               const std::stop_token &stop);
//! Runs work on a view's tables so that it gives way to users, and then runs it again.
void RunGivingWay(const ViewServices &services, const ViewDefinition &view, bool writes, const std::stop_token &stop,
                  const std::function<void(const std::stop_token &)> &work);

} // namespace stoker
