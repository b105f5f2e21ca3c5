#include "executor/lookup/index_refresher.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/backoff.hpp"
#include "common/sql_error.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/precedence.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"
#include "executor/store/store.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr const char *NOT_ATTACHED = "its lake is not attached";
constexpr Backoff RETRY_BACKOFF{1s, 64s};

} // namespace

IndexRefresher::IndexRefresher(const LookupServices &services, std::shared_ptr<LookupIndex> index)
    : index(std::move(index)), services(services) {}

bool IndexRefresher::BuildsAhead() const {
    const auto &name = index->definition.compute_group;
    if (!name) {
        return true;
    }
    const auto catalog = services.store.Current();
    const auto *group = catalog->FindGroup(*name);
    if (group && group->members) {
        return services.cluster.ServesGroup(group->members->active) ||
               services.cluster.ServesGroup(group->members->standby);
    }
    return services.cluster.ServesGroup(*name);
}

void IndexRefresher::Follow() {
    const bool builds_ahead = BuildsAhead();
    const Lock lock(mutex);
    FeedView seen{.absence = NOT_ATTACHED};
    const auto lake = services.feed.Find(index->lake_id);
    if (lake) {
        try {
            const auto *table = index->FindTable(*lake);
            seen = {lake->epoch, table ? table->touched_snapshot : 0, table ? "" : "no table has this name"};
        } catch (const SqlError &ambiguity) {
            seen.absence = ambiguity.what();
        }
    }
    if (seen.absence.empty()) {
        index->NoteQuiet(seen.touched_snapshot, lake->snapshot_id);
    }
    const bool has_new_duty = !std::exchange(built_ahead, builds_ahead) && builds_ahead;
    if (seen == last_seen && !has_new_duty) {
        return;
    }
    // The lake was detached or restored, so its snapshot ids may now mean other things.
    if (seen.epoch != last_seen.epoch && last_seen.epoch != 0) {
        index->Clear();
    }
    last_seen = std::move(seen);
    if (lake) {
        index->NoteChange(last_seen.absence.empty() ? last_seen.touched_snapshot : lake->snapshot_id);
        is_behind = true;
        if (builds_ahead || !last_seen.absence.empty()) {
            Request();
        }
    }
}

void IndexRefresher::Demand(bool lacks) {
    const Lock lock(mutex);
    // A failed refresh keeps to its own pace, however many queries come.
    if ((is_behind || lacks) && !retry) {
        Request();
    }
}

void IndexRefresher::LoadAll() {
    const Lock lock(mutex);
    if (!std::exchange(wants_all, true)) {
        Request();
    }
}

void IndexRefresher::Request() {
    requested++;
    is_behind = false;
    if (!task) {
        Submit();
    }
}

void IndexRefresher::Submit() {
    retry.reset();
    if (is_stopped) {
        return;
    }
    const auto self = shared_from_this();
    auto table = index->definition.table;
    if (const auto lake = services.feed.Find(index->lake_id)) {
        table.database = lake->alias;
    }
    task = services.scheduler.Submit({.pool = std::string(LOOKUP_POOL),
                                      .kind = "lookup_refresh",
                                      .target = table.Display(),
                                      .body = [self](const std::stop_token &stop) { return self->Refresh(stop); },
                                      .on_end = [self](const TaskRecord &record) { self->OnEnd(record); }});
}

TaskOutcome IndexRefresher::Refresh(const std::stop_token &stop) {
    Lock lock(mutex);
    started = requested;
    const bool load_all =
        std::exchange(wants_all, false) || (built_ahead && index->definition.options.cache == LookupCacheMode::FULL);
    lock.unlock();
    try {
        auto name = services.databases.Locate(index->definition.table);
        bool exists = false;
        const auto refresh = [&](const std::stop_token &pass) {
            // A user that it gave way to may have detached the lake. If it comes back, the feed will say so.
            if (const auto now = services.databases.Locate(*name); !now || now->database != name->database) {
                name.reset();
                exists = false;
                return;
            }
            auto connection = services.connections.Open(pass);
            Serve(connection, ServedDefinition(index->definition), {name->database});
            connection.WithContext([&](duckdb::ClientContext &context) {
                const duckdb::EntryLookupInfo wanted(duckdb::CatalogType::TABLE_ENTRY, name->name);
                auto entry = duckdb::Catalog::GetEntry(context, name->database, name->schema, wanted,
                                                       duckdb::OnEntryNotFound::RETURN_NULL);
                ThrowIfStopped(pass);
                exists = entry && entry->type == duckdb::CatalogType::TABLE_ENTRY;
                if (exists) {
                    index->Refresh(context, entry->Cast<duckdb::TableCatalogEntry>(), load_all, pass);
                }
            });
        };
        if (name) {
            Precedence::Of(services.connections.Database())->RunGivingWay({.reads = {name->database}}, stop, refresh);
        }
        if (stop.stop_requested()) {
            return TaskOutcome::CANCELLED;
        }
        if (!exists) {
            index->Clear();
        }
        // A lake that is only detached will want its files again.
        if (name && !exists) {
            index->RemoveKeysFromDisk();
            index->rows->RemoveAll();
        }
        lock.lock();
        has_loaded |= name && load_all;
        return exists ? TaskOutcome::SUCCESS : TaskOutcome::SKIPPED;
    } catch (const std::exception &failure) {
        // No retry mends these, so they must not keep the process from being ready.
        if (dynamic_cast<const NoRoom *>(&failure) || dynamic_cast<const SqlError *>(&failure)) {
            lock.lock();
            has_loaded |= load_all;
        }
        throw std::runtime_error(ErrorText(failure));
    }
}

void IndexRefresher::OnEnd(const TaskRecord &record) {
    const Lock lock(mutex);
    task.reset();
    answered = record.started_at ? started : requested;
    const bool is_done = record.outcome == TaskOutcome::SUCCESS || record.outcome == TaskOutcome::SKIPPED;
    error = is_done || !record.error.empty() ? record.error : "the refresh was cancelled";
    failures = is_done ? 0 : failures + 1;
    if (answered < requested) {
        Submit();
    } else if (!is_done && !is_stopped) {
        retry = services.scheduler.After(RETRY_BACKOFF.After(failures), [weak = weak_from_this()] {
            if (const auto self = weak.lock()) {
                const Lock timer_lock(self->mutex);
                self->Request();
            }
        });
    }
    ended.notify_all();
}

void IndexRefresher::Wait(const std::stop_token &stop) {
    const auto lake = services.feed.Sync(index->lake_id, stop);
    Follow();
    const auto fail = [&](const std::string &cause) {
        throw SqlError("the {} cannot catch up: {}", index->definition.Title(), cause);
    };
    if (lake && !lake->error.empty()) {
        fail(lake->error);
    }
    Lock lock(mutex);
    if (!last_seen.absence.empty()) {
        fail(last_seen.absence);
    }
    // A failure is tried again at once, since its cause may have been mended.
    if (is_behind || !error.empty() || (!task && !index->IsIntact())) {
        Request();
    }
    const auto awaited = requested;
    while (answered < awaited && !is_stopped && !stop.stop_requested()) {
        if (const auto hold =
                started < awaited ? services.scheduler.HoldReason(std::string(LOOKUP_POOL)) : std::nullopt) {
            fail(*hold);
        }
        ended.wait_for(lock, stop, 100ms, [&]() STOKER_REQUIRES(mutex) { return answered >= awaited; });
    }
    ThrowIfStopped(stop);
    if (is_stopped || !error.empty()) {
        fail(is_stopped ? "it was dropped or replaced" : error);
    }
}

void IndexRefresher::Stop() {
    const Lock lock(mutex);
    is_stopped = true;
    retry.reset();
    if (task) {
        task->Cancel();
    }
}

bool IndexRefresher::IsLoading() const {
    if (index->definition.options.cache != LookupCacheMode::FULL || !BuildsAhead()) {
        return false;
    }
    Lock lock(mutex);
    if (has_loaded) {
        return false;
    }
    lock.unlock();
    return services.databases.Locate(index->definition.table).has_value();
}

LookupIndexStatus IndexRefresher::Status() const {
    auto status = index->Status();
    const auto lake = services.feed.Find(index->lake_id);
    const Lock lock(mutex);
    status.error = !last_seen.absence.empty() ? last_seen.absence : lake && !lake->error.empty() ? lake->error : error;
    return status;
}

} // namespace stoker
