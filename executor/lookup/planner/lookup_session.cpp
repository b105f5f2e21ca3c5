#include "executor/lookup/planner/lookup_session.hpp"

#include "executor/lookup/lookup_service.hpp"
#include "executor/scheduler/scheduler.hpp"

#include <duckdb/planner/operator/logical_explain.hpp>

namespace stoker {

void LookupSession::QueryEnd() {
    sources.clear();
    has_looked_up = false;
    for (const auto &[index, began] : std::exchange(scans, {})) {
        index->fallback_scans++;
        index->last_scan_time = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - began);
    }
}

// Freeing a version's files can take longer than a join, so the last join to use one leaves that to the background.
size_t LookupSession::Pin(ProbeSource source, std::weak_ptr<LookupService> service) {
    sources.emplace_back(new ProbeSource(std::move(source)), [service = std::move(service)](ProbeSource *released) {
        const std::unique_ptr<ProbeSource> owned(released);
        if (const auto lookups = owned->version.use_count() == 1 ? service.lock() : nullptr) {
            lookups->Services().scheduler.Housekeep(
                "free lookup files",
                [version = std::move(owned->version), index = owned->index](const std::stop_token &) mutable {
                    version.reset();
                    index->Sweep();
                });
        }
    });
    has_looked_up = true;
    return sources.size() - 1;
}

bool IsOnlyExplained(const duckdb::LogicalOperator &root) {
    return root.type == duckdb::LogicalOperatorType::LOGICAL_EXPLAIN &&
           root.Cast<duckdb::LogicalExplain>().explain_type != duckdb::ExplainType::EXPLAIN_ANALYZE;
}

bool MayRead(duckdb::ClientContext &context, const TableVersion &version) {
    auto &config = duckdb::DBConfig::GetConfig(context);
    auto &files = duckdb::FileSystem::GetFileSystem(context);
    return std::ranges::all_of(version.sample_paths, [&](const std::string &path) {
        return !files.IsDisabledForPath(path) && config.CanAccessFile(path, duckdb::FileType::FILE_TYPE_REGULAR);
    });
}

} // namespace stoker
