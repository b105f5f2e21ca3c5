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
//! A process without Stoker can commit behind the cursor if snapshots expire meanwhile. Only a whole read finds it.
constexpr auto RECONCILE_INTERVAL = 10min;

} // namespace

LakeFollower::LakeFollower(Connections &connections, LakeAttachment attachment, Surveyor surveyor,
                           std::function<void()> on_change)
    : connections(connections), surveyor(std::move(surveyor)), on_change(std::move(on_change)),
      attachment(std::move(attachment)) {}

LakeFollower::~LakeFollower() {
    Retire();
    Join();
}

LakeAttachment LakeFollower::Attachment() const {
    const Lock lock(mutex);
    return attachment;
}

void LakeFollower::Rename(const std::string &alias) {
    const Lock lock(mutex);
    if (std::exchange(attachment.alias, alias) != alias && state) {
        Restate(*state);
    }
}

std::shared_ptr<const LakeState> LakeFollower::State() const {
    const Lock lock(mutex);
    return id.empty() ? nullptr : state;
}

std::optional<LakeFailure> LakeFollower::Failure() const {
    const Lock lock(mutex);
    return error.empty() ? std::nullopt : std::optional(LakeFailure{attachment.alias, error});
}

std::shared_ptr<const SurveyedLake> LakeFollower::Survey() const {
    const Lock lock(mutex);
    return survey;
}

void LakeFollower::EnsureSurveyed() {
    if (Survey()) {
        return;
    }
    auto connection = connections.Open(retired.get_token());
    auto found = std::make_shared<const SurveyedLake>(surveyor(connection, Attachment()));
    const Lock lock(mutex);
    if (!survey) {
        survey = std::move(found);
    }
}

void LakeFollower::SetId(const std::string &new_id, const SurveyedLake &basis) {
    const Lock lock(mutex);
    if (survey.get() == &basis && std::exchange(id, new_id) != new_id && state) {
        Restate(*state);
    }
}

std::optional<std::string> LakeFollower::KnownId() const {
    const Lock lock(mutex);
    return id.empty() ? std::nullopt : std::optional(id);
}

uint64_t LakeFollower::Request() {
    const Lock lock(mutex);
    if (!running && !retired.stop_requested()) {
        thread = std::thread([this] { Run(); });
        running = true;
    }
    last_request = SteadyClock::now();
    changed.notify_all();
    return ++requested;
}

void LakeFollower::Poll() {
    Lock lock(mutex);
    const bool fell_silent = NoteSilence();
    const bool is_slow = !error.empty() || (state && survey->is_private);
    const bool is_due = !is_slow || SteadyClock::now() >= last_request + SLOW_POLL_INTERVAL;
    lock.unlock();
    if (fell_silent) {
        on_change();
    }
    if (is_due) {
        Request();
    }
}

void LakeFollower::Await(uint64_t request, const std::stop_token &stop) {
    Lock lock(mutex);
    const auto is_over = [&]() STOKER_REQUIRES(mutex) {
        return answered >= request || retired.stop_requested() || stop.stop_requested();
    };
    while (!is_over()) {
        const auto awaited = deadline;
        if (awaited && SteadyClock::now() >= *awaited) {
            if (NoteSilence()) {
                lock.unlock();
                on_change();
            }
            return;
        }
        changed.wait_until(lock, stop, awaited.value_or(SteadyClock::now() + RETRY_PATIENCE),
                           [&]() STOKER_REQUIRES(mutex) { return is_over() || (awaited && deadline < awaited); });
    }
}

void LakeFollower::Retire() {
    retired.request_stop();
    const Lock lock(mutex);
    changed.notify_all();
}

bool LakeFollower::HasEnded(std::chrono::milliseconds patience) {
    Lock lock(mutex);
    return changed.wait_for(lock, patience, [&]() STOKER_REQUIRES(mutex) { return !running; });
}

void LakeFollower::Join() {
    Lock lock(mutex);
    auto ending = std::move(thread);
    lock.unlock();
    if (ending.joinable()) {
        ending.join();
    }
}

void LakeFollower::Run() {
    MarkBackgroundThread();
    std::optional<BackgroundConnection> connection;
    Lock lock(mutex);
    while (changed.wait(lock, retired.get_token(), [&]() STOKER_REQUIRES(mutex) { return requested > answered; }) &&
           !retired.stop_requested()) {
        const auto request = requested;
        const bool polls_server =
            state && (survey->metadata.kind == MetadataKind::POSTGRES || survey->metadata.kind == MetadataKind::QUACK);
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
            Conclude(ErrorText(failure), nullptr);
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
    if (cursor.metadata.database.empty()) {
        EnsureSurveyed();
        cursor.state.data_path = lake.data_path;
        cursor.state.encrypted = lake.encrypted;
        cursor.state.read_only = lake.read_only;
        const Lock lock(mutex);
        cursor.metadata = survey->metadata;
        cursor.state.takes_one_writer = survey->metadata.kind == MetadataKind::SQLITE;
    }
    const bool reconcile = !names.Read() || SteadyClock::now() >= last_whole_read + RECONCILE_INTERVAL;
    if (IsCurrent(connection, cursor) && !reconcile) {
        Conclude("", nullptr);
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
    cursor = std::move(next);
    Conclude("", &reading);
}

void LakeFollower::ExpectAnswerWithin(SteadyClock::duration patience) {
    const Lock lock(mutex);
    deadline = SteadyClock::now() + patience;
}

void LakeFollower::Conclude(const std::string &new_error, const LakeReading *news) {
    {
        const Lock lock(mutex);
        deadline.reset();
        if (retired.stop_requested() || (!news && error == new_error)) {
            return;
        }
        error = new_error;
        if (news && news->lineage && *news->lineage != survey->seen.lineage) {
            auto next = *survey;
            next.seen.lineage = *news->lineage;
            if (std::ranges::find_first_of(next.seen.lineage, survey->seen.lineage) == next.seen.lineage.end()) {
                // Another lake has taken its place, and must not show under the old id even for a moment.
                next.seen.format_1_id.clear();
                id.clear();
            }
            survey = std::make_shared<const SurveyedLake>(std::move(next));
        }
        if (cursor.state.snapshot_id >= 0) {
            Restate(cursor.state);
        }
    }
    on_change();
}

//! A read that hangs cannot report that itself.
bool LakeFollower::NoteSilence() {
    if (!deadline || SteadyClock::now() < *deadline || !error.empty()) {
        return false;
    }
    error = "the lake's catalog does not answer";
    if (state) {
        Restate(*state);
    }
    return true;
}

void LakeFollower::Restate(LakeState next) {
    next.id = id;
    next.alias = attachment.alias;
    next.error = error;
    state = std::make_shared<const LakeState>(std::move(next));
}

} // namespace stoker
