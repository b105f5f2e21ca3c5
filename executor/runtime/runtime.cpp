#include "executor/runtime/runtime.hpp"

#include "catalog/warmup/group_definition.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cache/group_caches.hpp"
#include "executor/cluster/pool_reports.hpp"
#include "executor/host/access.hpp"
#include "executor/host/compat/object_cache.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/sqlite_neighbours.hpp"
#include "executor/host/user_activity.hpp"
#include "executor/host/waiting.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/runtime/duties.hpp"
#include "executor/runtime/lake_recorder.hpp"
#include "executor/runtime/locations.hpp"
#include "executor/runtime/pool_reconciler.hpp"
#include "executor/runtime/runtime_options.hpp"
#include "executor/runtime/served_definitions.hpp"
#include "executor/runtime/vacuumer.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/scheduler/thread_support.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/source/remote/remote_feed.hpp"
#include "executor/source/sources.hpp"
#include "executor/store/store.hpp"
#include "executor/tasks/task_service.hpp"
#include "executor/views/view_service.hpp"
#include "executor/warmup/job_summary.hpp"
#include "executor/warmup/warm_up_service.hpp"

#include <numeric>
#include <thread>

namespace stoker {

namespace {

//! How long users' queries wait for a store that does not answer.
constexpr std::chrono::seconds START_PATIENCE{10};
constexpr std::chrono::seconds TICK_INTERVAL{1};

} // namespace

struct Runtime::Parts {
    Parts(duckdb::DatabaseInstance &database, const RuntimeOptions &options)
        : options(options), location(database, options.store), directory(database, location, options.cache_directory),
          connections(database), scheduler(*options.clock, MarkBackgroundThread),
          caches(directory.Folder("groups"),
                 [this] { return MayUseDirectory(connections.Database(), directory.Folder("groups")); }),
          lake_recorder([this](const std::stop_token &stop) { RecordLakes(stop); }),
          feed(connections, *options.settings, SurroundingsOf(location), [this] { lake_recorder.Wake(); }),
          remote(connections, *options.settings, DutiesOfRemoteFeed()),
          sources(database, feed, remote, [this] { return this->options.clock->Now(); }),
          databases(connections, feed, location.is_shared ? "" : location.database),
          store(connections, location.database, location.is_shared,
                [this](const auto &before, const auto &after) { Reconcile(before, after); }),
          cluster(MakeCluster()), services{*options.clock,
                                           scheduler,
                                           connections,
                                           databases,
                                           store,
                                           *cluster,
                                           feed,
                                           sources,
                                           caches,
                                           *options.settings,
                                           directory.Folder("lookup")},
          pool_reporter(services.ForPools()), views(services.ForViews()), tasks(services.ForTasks()),
          warm_up(services.ForWarmUp()), lookups(services.ForLookups()), vacuumer(database, scheduler),
          session_groups(options.groups) {
        scheduler.SetUserSignal(UserSignalOf(database));
        cluster->OnDutiesChanged([this] { remote.Review(); });
    }

    RemoteFeed::Duties DutiesOfRemoteFeed() {
        const auto runs_job = [this](const JobDefinition &job, const CatalogSnapshot &catalog) {
            return std::ranges::any_of(GroupsWarmedBy(job, catalog),
                                       [&](auto &group) { return cluster->ServesGroup(group); });
        };
        return {[this] { return cluster->IsWorker(); }, runs_job};
    }

    std::unique_ptr<ClusterMember> MakeCluster() {
        const bool is_worker = options.is_worker.value_or(!location.is_shared);
        if (!location.is_shared) {
            return MakePrivateCluster(is_worker, [this] { return options.clock->Now(); });
        }
        return MakeSharedCluster(connections.Database(), location.database, is_worker, options.former_node,
                                 [this](const std::string &pool) {
                                     return std::ranges::any_of(scheduler.Pools(), [&](const PoolStatus &status) {
                                         return status.running > 0 && EqualsIgnoringCase(status.name, pool);
                                     });
                                 });
    }

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
        feed.Reconcile(before, after);
        ReconcilePools(before, after, scheduler);
        if (before.pools != after.pools || before.groups != after.groups) {
            const std::scoped_lock lock(duties_mutex);
            cluster->SetDuties(DutiesOf(after, session_groups));
        }
        remote.Reconcile(after);
        warm_up.Reconcile(before, after);
        lookups.Reconcile(before, after);
        views.Reconcile(before, after);
        tasks.Reconcile(before, after);
        ForgetDropped(connections.Database(), before, after);
    }

    //! With a read-only store, what was worked out holds for this process alone.
    void RecordLakes(const std::stop_token &stop) {
        if (const auto home = databases.FindByAlias(location.database); home && !home->read_only) {
            store.Update([&](const CatalogSnapshot &) { return feed.DueRecords(); }, stop);
        }
    }

    //! `read` is Store::Reload or Store::Poll.
    void ReadStore(Store::Snapshot (Store::*read)(const std::stop_token &), const std::stop_token &stop) {
        try {
            (store.*read)(stop);
        } catch (const std::exception &error) {
            const std::scoped_lock lock(error_mutex);
            store_error = IsInterrupt(error) ? store_error : ErrorText(error);
            throw;
        }
        is_loaded = true;
        const std::scoped_lock lock(error_mutex);
        store_error.reset();
    }

    void Tick(const std::stop_token &stop) {
        try {
            ReadStore(&Store::Poll, stop);
        } catch (const std::exception &error) {
            if (!IsInterrupt(error)) {
                LogFailure("could not read the store", error);
            }
        }
        // A store that was never read may be of a newer format, and must be left untouched.
        if (is_loaded) {
            CallLoggingErrors(std::function([&] { cluster->Tick(stop); }));
        }
    }

    //! Reads the store once. Then it attends to other processes and the object cache, and follows a store that is
    //! shared.
    void FollowStore() {
        MarkBackgroundThread();
        if (options.predecessor_gone.valid()) {
            options.predecessor_gone.wait();
        }
        const auto stop = stopping.get_token();
        Tick(stop);
        start.set_value();
        ObjectCacheSweeper sweeper(connections.Database());
        while (SleepUnlessStopped(TICK_INTERVAL, stop)) {
            CallLoggingErrors(std::function(GiveWayToOtherProcesses), connections.Database());
            CallLoggingErrors(std::function([&] { sweeper.SweepIfGrown(); }));
            if (location.is_shared) {
                Tick(stop);
            }
        }
    }

    const RuntimeOptions options;
    const StoreLocation location;
    const CacheDirectory directory;
    Connections connections;
    Scheduler scheduler;
    GroupCaches caches;
    LakeRecorder lake_recorder;
    LakeFeed feed;
    RemoteFeed remote;
    Sources sources;
    Databases databases;
    Store store;
    const std::unique_ptr<ClusterMember> cluster;
    const ServiceContext services;
    PoolReporter pool_reporter;
    ViewService views;
    TaskService tasks;
    WarmUpService warm_up;
    LookupService lookups;
    Vacuumer vacuumer;

    std::mutex duties_mutex;
    std::vector<std::string> session_groups;
    std::mutex error_mutex;
    std::optional<std::string> store_error;
    std::atomic<bool> is_loaded{false};

    std::promise<void> start;
    const std::shared_future<void> started = start.get_future();
    const std::chrono::steady_clock::time_point start_deadline = std::chrono::steady_clock::now() + START_PATIENCE;
    std::stop_source stopping;
    std::once_flag stopped;
    std::thread follower;
};

Runtime::Runtime(duckdb::DatabaseInstance &database, const RuntimeOptions &options)
    : parts(std::make_unique<Parts>(database, options)) {
    SettingsChanged();
    parts->follower = std::thread(&Parts::FollowStore, parts.get());
}

Runtime::~Runtime() {
    Stop();
}

const ServiceContext &Runtime::Services() const {
    return parts->services;
}

std::shared_ptr<const CatalogSnapshot> Runtime::Catalog() const {
    return parts->store.Current();
}

ViewService &Runtime::Views() {
    return parts->views;
}

TaskService &Runtime::Tasks() {
    return parts->tasks;
}

WarmUpService &Runtime::WarmUp() {
    return parts->warm_up;
}

LookupService &Runtime::Lookups() {
    return parts->lookups;
}

std::shared_ptr<BlockCache> Runtime::CacheOfGroup(const std::string &group) {
    const auto catalog = Catalog();
    const auto *definition = catalog->FindGroup(group);
    return definition ? parts->caches.Find(definition->ActiveKey()) : nullptr;
}

void Runtime::WaitUntilStarted() const {
    parts->started.wait_until(parts->start_deadline);
}

std::optional<std::string> Runtime::StoreError() const {
    const std::scoped_lock lock(parts->error_mutex);
    return parts->store_error ? parts->store_error : parts->cluster->Error();
}

bool Runtime::IsLoaded() const {
    return parts->is_loaded;
}

void Runtime::SyncCatalog(const std::stop_token &stop) {
    // A private store can change without us too, by IMPORT DATABASE or DROP SCHEMA.
    parts->ReadStore(&Store::Reload, stop);
}

void Runtime::RecordLakes(const std::stop_token &stop) {
    try {
        parts->RecordLakes(stop);
    } catch (const std::exception &error) {
        LogFailure("could not record a lake in the store", error);
    }
}

void Runtime::WaitUntilIdle() {
    const auto ended_tasks = [&] {
        uint64_t count = 0;
        for (const auto &pool : parts->scheduler.Pools()) {
            count = std::accumulate(pool.ended.begin(), pool.ended.end(), count);
        }
        return count;
    };
    // Work that ends may have committed to a lake, and that commit may start more.
    for (std::optional<uint64_t> ended; ended != ended_tasks();) {
        ended = ended_tasks();
        parts->feed.Sync(Stopping());
        if (!parts->scheduler.WaitUntilIdle()) {
            throw SqlError("the background work did not come to rest within a minute");
        }
    }
}

void Runtime::SettingsChanged() {
    parts->scheduler.SetMaxRunningTasks(parts->options.settings->max_background_tasks);
    parts->remote.Review();
}

void Runtime::SetSessionGroups(std::vector<std::string> groups) {
    const std::scoped_lock lock(parts->duties_mutex);
    parts->session_groups = std::move(groups);
    parts->cluster->SetDuties(DutiesOf(*Catalog(), parts->session_groups));
}

void Runtime::Stop() {
    std::call_once(parts->stopped, [&] {
        parts->lake_recorder.Stop();
        parts->stopping.request_stop();
        parts->connections.StopAll();
        parts->follower.join();
        parts->vacuumer.Stop();
        parts->lake_recorder.Join();
        parts->feed.Stop();
        parts->remote.Stop();
        parts->scheduler.Shutdown();
        parts->cluster->Leave();
    });
}

std::stop_token Runtime::Stopping() const {
    return parts->stopping.get_token();
}

} // namespace stoker
