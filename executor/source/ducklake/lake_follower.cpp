#include "executor/source/ducklake/lake_follower.hpp"

#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/source/ducklake/lake_reader.hpp"

#include <algorithm>

namespace stoker {

namespace {

using namespace std::chrono_literals;

//! How long Sync waits for a server to answer a poll, for a lake that is already failing, and for any other read.
constexpr auto POLL_PATIENCE = 5s;
constexpr auto RETRY_PATIENCE = 1s;
constexpr auto READ_PATIENCE = 60s;
//! For a lake that is failing, or whose every commit is this process's and so comes with a Wake.
constexpr auto SLOW_POLL_INTERVAL = 1s;
//! A commit can land behind the cursor if snapshots expire while it is open. Only a whole read finds it.
constexpr auto RECONCILE_INTERVAL = 10min;

} // namespace

LakeFollower::LakeFollower(Connections &connections, LakeAttachment attachment, std::function<void()> on_change)
    : connections(connections), on_change(std::move(on_change)), attachment(std::move(attachment)) {}

LakeFollower::~LakeFollower() {
    Retire();
    Join();
}

LakeAttachment LakeFollower::Attachment() const {
    const std::lock_guard lock(mutex);
    return attachment;
}

void LakeFollower::Rename(const std::string &alias) {
    const std::lock_guard lock(mutex);
    if (std::exchange(attachment.alias, alias) != alias && state) {
        Restate(*state);
    }
}

std::shared_ptr<const LakeState> LakeFollower::State() const {
    const std::lock_guard lock(mutex);
    return state;
}

std::optional<LakeFailure> LakeFollower::Failure() const {
    const std::lock_guard lock(mutex);
    return error.empty() ? std::nullopt : std::optional(LakeFailure{attachment.alias, error});
}

std::optional<std::string> LakeFollower::KnownId() const {
    const std::lock_guard lock(mutex);
    return identity ? std::optional(identity->id) : std::nullopt;
}

std::string LakeFollower::Identify() {
    if (auto id = KnownId()) {
        return *std::move(id);
    }
    auto connection = connections.Open(retired.get_token());
    auto found = IdentifyLake(connection, Attachment());
    const std::lock_guard lock(mutex);
    if (!identity) {
        identity = std::move(found);
    }
    return identity->id;
}

uint64_t LakeFollower::Request() {
    const std::lock_guard lock(mutex);
    if (!running && !retired.stop_requested()) {
        thread = std::thread([this] { Run(); });
        running = true;
    }
    last_request = SteadyClock::now();
    changed.notify_all();
    return ++requested;
}

void LakeFollower::Poll() {
    std::unique_lock lock(mutex);
    NoteSilence(lock);
    const bool is_slow = !error.empty() || (state && identity->is_private);
    if (!is_slow || SteadyClock::now() >= last_request + SLOW_POLL_INTERVAL) {
        lock.unlock();
        Request();
    }
}

void LakeFollower::Await(uint64_t request, const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    const auto is_over = [&] { return answered >= request || retired.stop_requested() || stop.stop_requested(); };
    while (!is_over()) {
        const auto awaited = deadline;
        if (awaited && SteadyClock::now() >= *awaited) {
            NoteSilence(lock);
            return;
        }
        changed.wait_until(lock, stop, awaited.value_or(SteadyClock::now() + RETRY_PATIENCE),
                           [&] { return is_over() || (awaited && deadline < awaited); });
    }
}

void LakeFollower::Retire() {
    retired.request_stop();
    const std::lock_guard lock(mutex);
    changed.notify_all();
}

bool LakeFollower::HasEnded(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex);
    return changed.wait_for(lock, patience, [&] { return !running; });
}

void LakeFollower::Join() {
    std::unique_lock lock(mutex);
    auto ending = std::move(thread);
    lock.unlock();
    if (ending.joinable()) {
        ending.join();
    }
}

void LakeFollower::Run() {
    MarkBackgroundThread();
    std::optional<BackgroundConnection> connection;
    std::unique_lock lock(mutex);
    while (changed.wait(lock, retired.get_token(), [&] { return requested > answered; }) && !retired.stop_requested()) {
        const auto request = requested;
        const bool polls_server = state && identity->metadata.kind == MetadataKind::POSTGRES;
        const auto patience = polls_server ? POLL_PATIENCE : READ_PATIENCE;
        deadline = SteadyClock::now() + (error.empty() ? patience : RETRY_PATIENCE);
        lock.unlock();
        try {
            if (!connection) {
                connection = connections.Open(retired.get_token());
            }
            Read(*connection);
        } catch (const std::exception &failure) {
            connection.reset();
            Conclude(ErrorText(failure), false);
        }
        lock.lock();
        answered = request;
        changed.notify_all();
    }
    lock.unlock();
    connection.reset();
    lock.lock();
    running = false;
    changed.notify_all();
}

void LakeFollower::Read(BackgroundConnection &connection) {
    const auto lake = Attachment();
    if (cursor.state.id.empty()) {
        cursor.state.id = Identify();
        cursor.state.data_path = lake.data_path;
        cursor.state.encrypted = lake.encrypted;
        cursor.state.read_only = lake.read_only;
        const std::lock_guard lock(mutex);
        cursor.metadata = identity->metadata;
        cursor.state.locking = identity->locking;
    }
    const bool reconcile = !names.Read() || SteadyClock::now() >= last_whole_read + RECONCILE_INTERVAL;
    if (IsCurrent(connection, cursor) && !reconcile) {
        Conclude("", false);
        return;
    }

    ExpectAnswerWithin(READ_PATIENCE);
    std::optional<NamesCache::Load> load(names);
    auto reading = ReadLake(connection, cursor, reconcile);
    // Metadata is reached by name, and after DETACH that name may be another lake's.
    const auto attached = ListLakeAttachments(connections.Database());
    if (std::ranges::find(attached, lake.oid, &LakeAttachment::oid) == attached.end()) {
        throw SqlError("the lake has been detached");
    }
    auto next = Advance(cursor, reading);
    if (reading.starts_over) {
        names.Invalidate();
        load.emplace(names);
    }
    if (reading.is_whole) {
        load->Publish(reading.names.through, std::move(reading.names.named));
        last_whole_read = SteadyClock::now();
    } else {
        load.reset();
        names.Apply(reading.names);
    }
    next.state.names = names.Read().value();
    next.state.id = reading.lake_id.value_or(cursor.state.id);
    cursor = std::move(next);
    Conclude("", true);
}

void LakeFollower::ExpectAnswerWithin(SteadyClock::duration patience) {
    const std::lock_guard lock(mutex);
    deadline = SteadyClock::now() + patience;
}

void LakeFollower::Conclude(const std::string &new_error, bool has_news) {
    {
        const std::lock_guard lock(mutex);
        deadline.reset();
        if (retired.stop_requested() || (!has_news && error == new_error)) {
            return;
        }
        error = new_error;
        if (cursor.state.snapshot_id >= 0) {
            identity->id = cursor.state.id;
            Restate(cursor.state);
        }
    }
    on_change();
}

//! A read that hangs cannot report that itself.
void LakeFollower::NoteSilence(std::unique_lock<std::mutex> &lock) {
    if (!deadline || SteadyClock::now() < *deadline || !error.empty()) {
        return;
    }
    error = "the lake's catalog does not answer";
    if (state) {
        Restate(*state);
    }
    lock.unlock();
    on_change();
    lock.lock();
}

void LakeFollower::Restate(LakeState next) {
    next.alias = attachment.alias;
    next.error = error;
    state = std::make_shared<const LakeState>(std::move(next));
}

} // namespace stoker
