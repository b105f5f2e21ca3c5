#include "executor/lookup/index_refresher.hpp"

#include "catalog/pools/pool_definition.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/databases.hpp"
#include "executor/source/lake_feed.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr const char *NOT_ATTACHED = "its lake is not attached";
constexpr Duration FIRST_RETRY_DELAY = 1s;
constexpr uint32_t MAX_RETRY_DOUBLINGS = 6;

} // namespace

IndexRefresher::IndexRefresher(const LookupServices &services, const LookupIndexDefinition &definition)
    : index(std::make_shared<LookupIndex>(services, definition)), services(services) {}

void IndexRefresher::Follow() {
    const std::scoped_lock lock(mutex);
    Sighting seen{.absence = NOT_ATTACHED};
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
    if (seen == sighting) {
        return;
    }
    // The lake was detached or restored, so its snapshot ids may now mean other things.
    if (seen.epoch != sighting.epoch && sighting.epoch != 0) {
        index->Clear();
    }
    sighting = std::move(seen);
    if (lake) {
        index->NoteChange(sighting.absence.empty() ? sighting.touched_snapshot : lake->snapshot_id);
        Request();
    }
}

void IndexRefresher::LoadAll() {
    const std::scoped_lock lock(mutex);
    if (!std::exchange(wants_all, true)) {
        Request();
    }
}

void IndexRefresher::Request() {
    requested++;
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
    std::unique_lock lock(mutex);
    started = requested;
    const bool load_all = std::exchange(wants_all, false) || index->definition.options.cache == LookupCacheMode::FULL;
    lock.unlock();
    try {
        bool exists = false;
        if (const auto name = services.databases.Locate(index->definition.table)) {
            services.connections.Open(stop).WithContext([&](duckdb::ClientContext &context) {
                const duckdb::EntryLookupInfo wanted(duckdb::CatalogType::TABLE_ENTRY, name->name);
                auto entry = duckdb::Catalog::GetEntry(context, name->database, name->schema, wanted,
                                                       duckdb::OnEntryNotFound::RETURN_NULL);
                exists = entry && entry->type == duckdb::CatalogType::TABLE_ENTRY && !stop.stop_requested();
                if (exists) {
                    index->Refresh(context, entry->Cast<duckdb::TableCatalogEntry>(), load_all, stop);
                }
            });
        }
        if (stop.stop_requested()) {
            return TaskOutcome::CANCELLED;
        }
        if (!exists) {
            index->Clear();
        }
        return exists ? TaskOutcome::SUCCESS : TaskOutcome::SKIPPED;
    } catch (const std::exception &failure) {
        throw std::runtime_error(ErrorText(failure));
    }
}

void IndexRefresher::OnEnd(const TaskRecord &record) {
    const std::scoped_lock lock(mutex);
    task.reset();
    answered = record.started_at ? started : requested;
    const bool is_done = record.outcome == TaskOutcome::SUCCESS || record.outcome == TaskOutcome::SKIPPED;
    error = is_done || !record.error.empty() ? record.error : "the refresh was cancelled";
    failures = is_done ? 0 : failures + 1;
    if (answered < requested) {
        Submit();
    } else if (!is_done && !is_stopped) {
        const auto delay = FIRST_RETRY_DELAY * (1 << std::min(failures - 1, MAX_RETRY_DOUBLINGS));
        retry = services.scheduler.After(delay, [weak = weak_from_this()] {
            if (const auto self = weak.lock()) {
                const std::scoped_lock timer_lock(self->mutex);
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
        throw SqlError("the lookup index on {} cannot catch up: {}", index->definition.table.Display(), cause);
    };
    if (lake && !lake->error.empty()) {
        fail(lake->error);
    }
    std::unique_lock lock(mutex);
    if (!sighting.absence.empty()) {
        fail(sighting.absence);
    }
    // A failure is tried again at once, since its cause may have been mended.
    if (!error.empty()) {
        Request();
    }
    const auto awaited = requested;
    while (answered < awaited && !is_stopped && !stop.stop_requested()) {
        if (const auto hold =
                started < awaited ? services.scheduler.HoldReason(std::string(LOOKUP_POOL)) : std::nullopt) {
            fail(*hold);
        }
        ended.wait_for(lock, stop, 100ms, [&] { return answered >= awaited; });
    }
    ThrowIfStopped(stop);
    if (is_stopped || !error.empty()) {
        fail(is_stopped ? "it was dropped or replaced" : error);
    }
}

void IndexRefresher::Stop() {
    const std::scoped_lock lock(mutex);
    is_stopped = true;
    retry.reset();
    if (task) {
        task->Cancel();
    }
}

LookupIndexStatus IndexRefresher::Status() const {
    auto status = index->Status();
    const auto lake = services.feed.Find(index->lake_id);
    const std::scoped_lock lock(mutex);
    status.error = !sighting.absence.empty() ? sighting.absence : lake && !lake->error.empty() ? lake->error : error;
    return status;
}

} // namespace stoker
