#include "executor/views/refresh/view_databases.hpp"

#include "executor/host/connections.hpp"
#include "executor/host/precedence.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"

#include <set>

namespace stoker {

bool TakesOneWriter(const ViewServices &services, const TableRef &table) {
    const auto lake = table.IsInLake() ? services.feed.Find(std::string(LakeIdIn(table.database_id))) : nullptr;
    return lake && lake->takes_one_writer;
}

void SyncLakes(const ViewServices &services, const std::vector<const ViewDefinition *> &views,
               const std::stop_token &stop) {
    std::set<std::string> lakes;
    for (const auto *view : views) {
        lakes.merge(LakesOf(*view));
    }
    for (const auto &lake : lakes) {
        services.feed.Sync(lake, stop);
    }
}

void RunGivingWay(const ViewServices &services, const ViewDefinition &view, bool writes, const std::stop_token &stop,
                  const std::function<void(const std::stop_token &)> &work) {
    DatabaseUse use;
    std::set<std::string> seen;
    const auto add = [&](const TableRef &table, bool is_written) {
        if (seen.insert(table.database_id).second) {
            // Where there is one writer, Transact takes the turn to write, and only for as long as it must.
            (is_written && !TakesOneWriter(services, table) ? use.writes : use.reads)
                .push_back(services.databases.Locate(table).value_or(table).database);
        }
    };
    add(view.Storage(), writes);
    add(view.table, writes && view.phase != ViewPhase::READY);
    std::ranges::for_each(view.sources, [&](const TableRef &source) { add(source, false); });
    Precedence::Of(services.connections.Database())->RunGivingWay(use, stop, work);
}

} // namespace stoker
