#include "executor/warmup/warm_up_service.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "common/overloaded.hpp"
#include "common/sql_error.hpp"
#include "executor/cache/files/file_identity.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/statement_context.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/store/store.hpp"
#include "executor/warmup/deleted_file_watch.hpp"
#include "executor/warmup/job_summary.hpp"
#include "executor/warmup/job_watcher.hpp"
#include "executor/warmup/local_jobs.hpp"
#include "executor/warmup/select_warmer.hpp"

namespace stoker {
namespace {

void AddCounters(const CacheStats &stats, GroupStatus &status) {
    status.cached_bytes += stats.cached_bytes;
    status.hit_bytes += stats.hit_bytes;
    status.miss_bytes += stats.miss_bytes;
    status.warmed_bytes += stats.warmed_bytes;
    status.evicted_bytes += stats.evicted_bytes;
    status.corrupt_blocks += stats.corrupt_blocks;
}

GroupStatus StatusOf(const std::shared_ptr<const GroupDefinition> &group, const ClusterProgress &cluster) {
    GroupStatus status{group};
    for (const auto &node : cluster.nodes) {
        if (const auto stats = node.caches.find(group->Key()); stats != node.caches.end()) {
            AddCounters(stats->second, status);
            if (status.error.empty() && !stats->second.error.empty()) {
                status.error = Participant{&node}.Says(stats->second.error);
            }
        }
    }
    return status;
}

} // namespace

struct WarmUpService::Parts {
    explicit Parts(const WarmUpServices &services)
        : services(services), board(services.cluster), jobs(services, board, [this] { watcher.ConcludeJobs(); }),
          watcher(services, board, jobs), deleted_files(services) {}

    void Select(const WarmSelection &step, StatementContext &statement) const {
        const auto cache = services.caches.Find(step.group);
        if (!cache) {
            throw SqlError("there is no cache directory to warm, since DuckDB's settings forbid local files");
        }
        auto connection = services.connections.Open(statement.stop);
        connection.Adopt(statement.session);
        connection.UseGroup(step.group);
        const WarmedSelect warmed = WarmSelect(connection.Native(), cache, step.query, statement.stop);
        auto &row = statement.rows.emplace_back();
        for (const uint64_t number : {warmed.rows, warmed.scanned_bytes, warmed.already_cached_bytes,
                                      warmed.fetched_bytes, warmed.stored_bytes}) {
            row.emplace_back(std::to_string(number));
        }
    }

    void Drop(const DropCachedFiles &step, const std::stop_token &stop) {
        const auto cache = services.caches.Find(step.group);
        if (!cache) {
            return;
        }
        if (step.table) {
            cache->Drop(FilesOf(*step.table, stop));
        } else {
            cache->DropAll();
        }
        jobs.Recheck(step.group, stop);
    }

    [[nodiscard]] std::vector<FileKey> FilesOf(const TableRef &table, const std::stop_token &stop) const {
        services.remote.Sync({.tables = {table}, .wants_files = true}, stop);
        const auto id = StateIdOf(table.database_id);
        const auto lake = table.IsInLake() ? services.feed.Sync(id, stop) : FindLake(services, id);
        const LakeName *name = lake ? lake->names.Find(table.schema, table.name) : nullptr;
        if (!name || name->is_view) {
            throw SqlError("the files of {} cannot be listed: it has gone, or its lake cannot be read",
                           table.Display());
        }
        std::vector<FileKey> files;
        ForEachFile(*lake->tables.Find(name->id), [&](const LakeFile &file) { files.push_back(KeyOf(file)); });
        return files;
    }

    [[nodiscard]] uint64_t CachedBytes(const LakeTable &table, BlockCache *cache) const {
        uint64_t cached_bytes = 0;
        ForEachFile(table, [&](const LakeFile &file) {
            if (!NeedsCaching(services.connections.Database(), file.path)) {
                cached_bytes += file.size_bytes;
            } else if (cache) {
                cached_bytes += cache->CachedBytes(KeyOf(file));
            }
        });
        return cached_bytes;
    }

    const WarmUpServices services;
    ProgressBoard board;
    LocalJobs jobs;
    JobWatcher watcher;
    DeletedFileWatch deleted_files;
};

WarmUpService::WarmUpService(const WarmUpServices &services) : parts(std::make_unique<Parts>(services)) {}

WarmUpService::~WarmUpService() = default;

void WarmUpService::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    parts->jobs.Reconcile(before, after);
}

void WarmUpService::Run(const WarmUpStep &step, StatementContext &statement) {
    std::visit(Overloaded{[&](const WaitForJobs &wait) { parts->watcher.Wait(wait.id, statement); },
                          [&](const WarmSelection &select) { parts->Select(select, statement); },
                          [&](const DropCachedFiles &drop) { parts->Drop(drop, statement.stop); }},
               step);
    ThrowIfStopped(statement.stop);
}

WarmUpStatus WarmUpService::Status(const std::stop_token &stop) const {
    const WarmUpServices &services = parts->services;
    const auto catalog = services.store.Current();
    const LakeStates lakes = SurveyLakes(services).states;
    ClusterProgress cluster = parts->board.Read(std::nullopt, *catalog, stop);
    cluster.nodes.front().caches = parts->jobs.CacheCounters();

    WarmUpStatus status;
    for (const auto &[key, group] : catalog->groups) {
        status.groups.push_back(StatusOf(group, cluster));
    }
    const auto store_error = services.cluster.Error();
    for (const auto &[key, job] : catalog->jobs) {
        JobStatus &summary = status.jobs.emplace_back(Summarize(job, cluster, lakes, services.clock.Now()));
        if (job->IsLive() && summary.error.empty() && store_error) {
            summary.error = "other nodes are shown as last seen, since the store cannot be reached: " + *store_error;
        } else if (job->IsLive() && summary.error.empty()) {
            summary.error = services.scheduler.HoldReason(job->pool).value_or("");
        }
    }
    std::ranges::reverse(status.jobs);
    return status;
}

bool WarmUpService::IsReady() const {
    const auto catalog = parts->services.store.Current();
    return std::ranges::all_of(catalog->jobs, [&](const auto &entry) {
        const JobDefinition &job = *entry.second;
        return !job.IsLive() || std::ranges::all_of(GroupsWarmedBy(job, *catalog), [&](const std::string &group) {
            return !parts->services.cluster.ServesGroup(group) || parts->board.IsReady(job.id, group);
        });
    });
}

void WarmUpService::CatchUp(const std::stop_token &stop) {
    parts->jobs.CatchUp(stop);
}

std::vector<CachedTableStatus> WarmUpService::CachedTables(const std::stop_token &stop) const {
    const WarmUpServices &services = parts->services;
    std::map<std::string, std::shared_ptr<const LakeState>> by_alias;
    services.feed.Sync(stop);
    const auto lakes = SurveyLakes(services);
    for (const auto &[id, lake] : lakes.states) {
        by_alias[lake->alias] = lake;
    }
    std::vector<CachedTableStatus> tables;
    const auto catalog = services.store.Current();
    for (const auto &[key, group] : catalog->groups) {
        if (group->IsVirtual() || !services.cluster.ServesGroup(key)) {
            continue;
        }
        const auto cache = services.caches.Find(key);
        for (const auto &[alias, lake] : by_alias) {
            lake->names.Scan({}, [&](const LakeName &name) {
                if (const LakeTable *table = lake->tables.Find(name.id);
                    table && !stop.stop_requested() && (!lake->is_polled || table->size_bytes > 0)) {
                    tables.push_back({group->name, lake->RefTo(name.schema, name.name), table->size_bytes,
                                      parts->CachedBytes(*table, cache.get())});
                }
            });
        }
    }
    return tables;
}

} // namespace stoker
