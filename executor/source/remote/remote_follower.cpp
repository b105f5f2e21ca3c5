#include "executor/source/remote/remote_follower.hpp"

#include "common/backoff.hpp"
#include "common/log.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/settings.hpp"
#include "executor/host/waiting.hpp"
#include "executor/source/remote/remote_source.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr size_t MAX_SIGHTINGS = 64;
//! After each of these many polls with no change the interval doubles: at a minute and at ten, by default.
constexpr std::array QUIET_POLLS{12, 66};
constexpr int MAX_INTERVALS_AFTER_FAILURES = 12;
//! So that a change of the interval takes effect.
constexpr auto LONGEST_SLEEP = 5s;

LakeName NameOf(const TableRef &table) {
    return {static_cast<TableId>(TokenOf(table.Key()) >> 1U), table.schema, table.name};
}

//! Runs it in a transaction that is rolled back, which removes any credentials that a catalog has vended.
std::string FailureOf(Connections &connections, const std::stop_token &stop, const std::stop_token &retired,
                      const std::function<void(BackgroundConnection &)> &work) {
    std::stop_source either;
    const std::stop_callback on_stop(stop, [&] { either.request_stop(); });
    const std::stop_callback on_retired(retired, [&] { either.request_stop(); });
    try {
        auto connection = connections.Open(either.get_token());
        const Transaction transaction(connection);
        work(connection);
        return "";
    } catch (const std::exception &error) {
        ThrowIfStopped(stop);
        return ErrorText(error);
    }
}

} // namespace

void RemoteFollower::Pace::Note(bool has_changed, bool has_failed) {
    last_ended = SteadyClock::now();
    quiet_polls = has_changed ? 0 : quiet_polls + 1;
    failures = has_failed ? failures + 1 : 0;
}

RemoteFollower::SteadyClock::time_point RemoteFollower::Pace::Due(Duration interval) const {
    const auto doublings = std::ranges::count_if(QUIET_POLLS, [&](int64_t polls) { return quiet_polls >= polls; });
    return last_ended + (failures > 0 ? Backoff{interval, interval * MAX_INTERVALS_AFTER_FAILURES}.After(failures)
                                      : interval * (1 << doublings));
}

RemoteFollower::RemoteFollower(Setup given) : setup(std::move(given)) {
    NamesCache::Load(names).Publish(0, {});
    state = std::make_shared<LakeState>(LakeState{.id = setup.database.database_id,
                                                  .alias = setup.database.database,
                                                  .is_polled = true,
                                                  .epoch = setup.epoch,
                                                  .snapshot_id = SnapshotAt(RealNow())});
}

RemoteFollower::~RemoteFollower() {
    Retire();
    Join();
}

std::shared_ptr<const LakeState> RemoteFollower::State() const {
    const Lock lock(mutex);
    return state;
}

std::optional<RemoteTable> RemoteFollower::Find(const TableRef &table) const {
    const Lock lock(mutex);
    const auto found = tables.find(NameOf(table).id);
    return found == tables.end() || found->second.known.tokens.empty() ? std::nullopt
                                                                       : std::optional(found->second.known);
}

std::string RemoteFollower::ErrorOf(const TableRef &table) const {
    const Lock lock(mutex);
    const auto found = tables.find(NameOf(table).id);
    return found == tables.end() ? "" : found->second.known.error;
}

LakeState RemoteFollower::NextState() const {
    auto next = *state;
    next.snapshot_time = RealNow();
    next.snapshot_id = std::max(next.snapshot_id + 1, SnapshotAt(next.snapshot_time));
    return next;
}

void RemoteFollower::Restate(LakeState next) {
    const auto before = std::exchange(next.names, names.Read().value_or(next.names));
    Diff(before, next.names, [&](const LakeName *, const LakeName *added) {
        if (added && !next.tables.Find(added->id)) {
            next.tables.Set(added->id, {});
        }
    });
    next.error = listing_error.empty() && !failing.empty() ? tables.at(*failing.begin()).known.error : listing_error;
    next.has_names = listing_error.empty();
    state = std::make_shared<LakeState>(std::move(next));
}

void RemoteFollower::SetName(const TableRef &table, bool exists) {
    NameEvents events{.after = names_version, .through = ++names_version};
    if (exists) {
        events.named = {NameOf(table)};
    } else {
        events.dropped = {NameOf(table).id};
    }
    names.Apply(events);
}

void RemoteFollower::ListNames(const std::stop_token &stop) {
    const auto asked = SteadyClock::now();
    const auto turn = LockUnlessStopped(listing_turn, [&] { ThrowIfStopped(stop); });
    NamesCache::Load load(names);
    Lock lock(mutex);
    if (listing_pace.last_began > asked || !setup.format.is_catalog) {
        return;
    }
    const auto began = SteadyClock::now();
    const auto version = names_version;
    lock.unlock();

    std::vector<LakeName> listed;
    const auto error = FailureOf(setup.connections, stop, retired.get_token(), [&](BackgroundConnection &connection) {
        connection.WithContext([&](duckdb::ClientContext &context) {
            for (duckdb::SchemaCatalogEntry &schema :
                 duckdb::Catalog::GetCatalog(context, setup.database.database).GetSchemas(context)) {
                schema.Scan(context, duckdb::CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry &entry) {
                    listed.push_back(NameOf({setup.database.database_id, {}, schema.name, entry.name}));
                });
            }
        });
    });

    lock.lock();
    // DuckDB goes on listing a table that another process has dropped. Only a poll tells whether it is back.
    std::vector<TableRef> dropped;
    std::erase_if(listed, [&](const LakeName &name) STOKER_REQUIRES(mutex) {
        const auto found = tables.find(name.id);
        const bool is_dropped = found != tables.end() && !found->second.known.head.exists;
        if (is_dropped) {
            dropped.push_back(state->RefTo(name.schema, name.name));
        }
        return is_dropped;
    });
    bool has_changed = std::exchange(listing_error, error) != error;
    if (error.empty() && load.Publish(version, std::move(listed))) {
        Diff(state->names, names.Read().value_or(state->names),
             [&](const LakeName *, const LakeName *) { has_changed = true; });
    }
    listing_pace.last_began = began;
    listing_pace.Note(has_changed, !error.empty());
    if (has_changed) {
        Restate(NextState());
    }
    lock.unlock();
    if (has_changed) {
        setup.on_change();
    }
    for (const auto &table : error.empty() ? dropped : std::vector<TableRef>()) {
        Poll({table}, stop);
    }
}

RemoteFollower::Reading RemoteFollower::Read(const WantedTable &wanted, TableProbe &probe,
                                             std::optional<uint64_t> listed_token, const std::stop_token &stop) {
    Reading reading{RealNow()};
    reading.error = FailureOf(setup.connections, stop, retired.get_token(), [&](BackgroundConnection &connection) {
        if (wanted.patron) {
            wanted.patron(connection);
        }
        reading.head = probe.Poll(connection, wanted.table);
        // Once a table's files are known they are kept true, since a job may be using them.
        if ((wanted.wants_files || listed_token) && listed_token != reading.head.token) {
            reading.files = reading.head.exists ? probe.ListFiles(connection, wanted.table) : std::vector<LakeFile>();
        }
    });
    return reading;
}

void RemoteFollower::Poll(const WantedTable &wanted, const std::stop_token &stop) {
    const auto asked = SteadyClock::now();
    Lock lock(mutex);
    auto &tracked = tables[NameOf(wanted.table).id];
    lock.unlock();
    const auto turn = LockUnlessStopped(tracked.turn, [&] { ThrowIfStopped(stop); });
    lock.lock();
    const bool is_served =
        (tracked.listed_token || !wanted.wants_files) && !(wanted.is_turn && tracked.is_announcement_owed);
    if (tracked.pace.last_began > asked && is_served) {
        return;
    }
    if (!tracked.probe) {
        tracked.probe = setup.format.make_probe();
    }
    const auto listed_token = tracked.listed_token;
    lock.unlock();

    const auto began = SteadyClock::now();
    auto reading = Read(wanted, *tracked.probe, listed_token, stop);
    lock.lock();
    tracked.pace.last_began = began;
    reading.announces_again = wanted.is_turn && std::exchange(tracked.is_announcement_owed, false);
    const bool has_changed = Record(wanted.table, tracked, std::move(reading));
    tracked.pace.Note(has_changed, !tracked.known.error.empty());
    lock.unlock();
    if (has_changed) {
        setup.on_change();
    }
}

bool RemoteFollower::Record(const TableRef &table, Tracked &tracked, Reading reading) {
    auto &known = tracked.known;
    const auto id = NameOf(table).id;
    const bool is_first = known.tokens.empty() && known.error.empty();
    bool is_news =
        std::exchange(known.error, reading.error).empty() != reading.error.empty() || reading.announces_again;
    if (reading.error.empty()) {
        const auto &head = reading.head;
        is_news = is_news || head.token != known.head.token || head.definition != known.head.definition ||
                  head.exists != known.head.exists;
        if (known.tokens.empty() || head.token != known.head.token) {
            known.token_seen_at = RealNow();
            known.tokens.push_back({head.token, known.token_seen_at});
            known.tokens.erase(known.tokens.begin(), known.tokens.end() - static_cast<std::ptrdiff_t>(std::min(
                                                                              known.tokens.size(), MAX_SIGHTINGS)));
        }
        known.head = std::move(reading.head);
        known.polled_at = reading.began;
        failing.erase(id);
    } else {
        failing.insert(id);
    }
    const bool is_misnamed = known.head.exists != (state->names.FindById(id) != nullptr);
    if (!is_news && !is_misnamed && !reading.files) {
        return false;
    }
    auto next = NextState();
    auto files = next.tables.Find(id) ? *next.tables.Find(id) : LakeTable();
    files.error = known.error;
    // Whoever wants a table looks at it by itself at first.
    files.changed_snapshot = is_news && !is_first ? next.snapshot_id : files.changed_snapshot;
    if (reading.files && reading.error.empty()) {
        SetFiles(files, *std::move(reading.files),
                 tracked.listed_token ? std::optional(next.snapshot_id) : std::nullopt, last_file_id);
        tracked.listed_token = known.head.token;
    }
    next.tables.Set(id, std::move(files));
    SetName(table, known.head.exists);
    Restate(std::move(next));
    return true;
}

void RemoteFollower::NoteCommit(const TableRef &table, std::optional<bool> exists) {
    Lock lock(mutex);
    if (const auto found = tables.find(NameOf(table).id); found != tables.end()) {
        found->second.pace = {};
    }
    if (exists) {
        SetName(table, *exists);
        Restate(NextState());
    }
    is_woken = true;
    woken.notify_one();
    lock.unlock();
    if (exists) {
        setup.on_change();
    }
}

void RemoteFollower::AnnounceAgain(const TableRef &table) {
    const Lock lock(mutex);
    tables[NameOf(table).id].is_announcement_owed = true;
}

void RemoteFollower::Review() {
    const Lock lock(mutex);
    is_woken = true;
    woken.notify_one();
    if (!thread.joinable() && !retired.stop_requested()) {
        is_running = true;
        thread = std::thread([this] { Run(); });
    }
}

std::optional<RemoteFollower::SteadyClock::time_point> RemoteFollower::PollWhatIsDue() {
    const auto stop = retired.get_token();
    std::optional<SteadyClock::time_point> next;
    const auto when_due = [&](const auto &pace_of, const auto &work) {
        const auto due = [&] {
            const Lock lock(mutex);
            return pace_of().Due(setup.settings.remote_poll_interval);
        };
        if (due() <= SteadyClock::now()) {
            work();
        }
        next = std::min(due(), next.value_or(SteadyClock::time_point::max()));
    };
    if (setup.find_interest(*State()).wants_names) {
        when_due([&]() STOKER_REQUIRES(mutex) { return listing_pace; }, [&] { ListNames(stop); });
    }
    const auto interest = setup.find_interest(*State());
    std::set<TableId> followed;
    for (const auto &[key, wanted] : interest.tables) {
        const auto id = *followed.insert(NameOf(wanted.table).id).first;
        const auto pace_of = [&]() STOKER_REQUIRES(mutex) {
            auto &tracked = tables[id];
            tracked.known.is_followed = true;
            return wanted.wants_files && !tracked.listed_token && tracked.known.error.empty() ? Pace() : tracked.pace;
        };
        when_due(pace_of, [&] { Poll({wanted.table, wanted.wants_files, wanted.patron, true}, stop); });
    }
    const Lock lock(mutex);
    for (auto &[id, tracked] : tables) {
        if (std::exchange(tracked.known.is_followed, followed.contains(id)) && !followed.contains(id)) {
            LetGo(id, tracked);
        }
    }
    return next;
}

void RemoteFollower::LetGo(TableId id, Tracked &tracked) {
    if (failing.erase(id) > 0) {
        Restate(NextState());
    }
    if (const std::unique_lock turn(tracked.turn, std::try_to_lock); turn) {
        tracked.probe.reset();
    }
}

void RemoteFollower::Run() {
    MarkBackgroundThread();
    while (!retired.stop_requested()) {
        std::optional<SteadyClock::time_point> next = SteadyClock::time_point::max();
        try {
            next = PollWhatIsDue();
        } catch (const std::exception &error) {
            if (!IsInterrupt(error)) {
                LogFailure("could not poll a source", error);
            }
        }
        Lock lock(mutex);
        const auto take_wake = [&]() STOKER_REQUIRES(mutex) { return std::exchange(is_woken, false); };
        if (next) {
            woken.wait_until(lock, retired.get_token(), std::min(*next, SteadyClock::now() + LONGEST_SLEEP), take_wake);
        } else {
            woken.wait(lock, retired.get_token(), take_wake);
        }
    }
    is_running = false;
}

void RemoteFollower::Join() {
    Lock lock(mutex);
    auto ending = std::move(thread);
    lock.unlock();
    if (ending.joinable()) {
        ending.join();
    }
}

} // namespace stoker
