#include "executor/source/lake_feed.hpp"

#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/settings.hpp"
#include "executor/source/ducklake/lake_follower.hpp"
#include "executor/source/ducklake/lake_register.hpp"

#include <algorithm>
#include <atomic>

namespace stoker {

namespace {

using namespace std::chrono_literals;
using Followers = std::vector<std::shared_ptr<LakeFollower>>;

//! Lets a burst of commits share a read.
constexpr auto PAUSE_AFTER_WAKE = 5ms;
//! So that a change of the poll interval takes effect.
constexpr Duration LONGEST_SLEEP = 1s;
constexpr auto RELEASE_PATIENCE = 2000ms;

} // namespace

class LakeFeed::Implementation {
public:
    Implementation(Connections &connections, const Settings &settings, const StoreSurroundings &store,
                   std::function<void()> on_records_due)
        : connections(connections), settings(settings), lake_register(store, std::move(on_records_due)) {}

    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
        if (lake_register.Reconcile(before, after)) {
            Publish();
        }
    }

    std::vector<CatalogChange> DueRecords() {
        Identify(Discover());
        return lake_register.DueRecords();
    }

    //! Brings the ids of the surveyed lakes up to date. It surveys the others only if they could change those.
    void Identify(const Followers &attached) {
        if (lake_register.AssignIds(Current())) {
            SurveyAll(attached);
        }
    }

    //! A broken lake must not hide the others. One that is failing may hang, and its own thread goes on trying.
    void SurveyAll(const Followers &attached) {
        for (const auto &follower : attached) {
            try {
                if (!follower->Failure()) {
                    follower->EnsureSurveyed();
                }
            } catch (const std::exception &error) {
                LogFailure("could not identify a lake", error);
            }
        }
        lake_register.AssignIds(Current());
    }

    LakeStates States() const {
        const Lock lock(mutex);
        return states;
    }

    //! As last discovered. Of two attachments of one lake, the one that speaks for it comes first.
    Followers Current() const {
        const Lock lock(mutex);
        return followers;
    }

    //! Catches up with ATTACH, DETACH and renames. It leaves publishing to its caller, so subscribers may call it.
    Followers Discover() {
        const Lock lock(discovery_mutex);
        if (stopped) {
            return {};
        }
        auto lakes = ListLakeAttachments(connections.Database());
        std::ranges::sort(lakes, {}, [](const LakeAttachment &lake) { return std::pair(lake.read_only, lake.oid); });
        Followers found;
        std::map<uint64_t, std::shared_ptr<LakeFollower>> attached;
        for (const auto &lake : lakes) {
            auto known = by_oid.extract(lake.oid);
            auto follower = known
                                ? known.mapped()
                                : std::make_shared<LakeFollower>(connections, lake,
                                                                 std::bind_front(&LakeRegister::Survey, &lake_register),
                                                                 [this] { Publish(); });
            follower->Rename(lake.alias);
            found.push_back(attached[lake.oid] = std::move(follower));
        }
        for (const auto &[oid, follower] : std::exchange(by_oid, std::move(attached))) {
            follower->Retire();
            retired.push_back(follower);
        }
        std::erase_if(retired, [](const auto &follower) { return follower->HasEnded(0ms); });
        const Lock state_lock(mutex);
        return followers = std::move(found);
    }

    void Sync(const Followers &wanted, const std::stop_token &stop) {
        std::vector<uint64_t> requests(wanted.size());
        std::ranges::transform(wanted, requests.begin(), &LakeFollower::Request);
        for (size_t index = 0; index < wanted.size(); index++) {
            wanted[index]->Await(requests[index], stop);
        }
        Publish();
    }

    void AwaitDetached() {
        Discover();
        Lock lock(discovery_mutex);
        const auto ending = retired;
        lock.unlock();
        for (const auto &follower : ending) {
            follower->HasEnded(RELEASE_PATIENCE);
        }
    }

    void Wake() {
        if (!woken.exchange(true)) {
            const Lock lock(mutex);
            poller_signal.notify_one();
        }
    }

    Subscription Subscribe(std::function<void()> on_change) {
        auto subscription = std::make_shared<std::function<void()>>(std::move(on_change));
        const Lock lock(mutex);
        subscribers.push_back(subscription);
        if (!poller.joinable() && !stopped) {
            poller = std::jthread([this](const std::stop_token &stop) { RunPoller(stop); });
        }
        woken = true;
        poller_signal.notify_one();
        return subscription;
    }

    void Stop() {
        Lock discovery_lock(discovery_mutex);
        Lock lock(mutex);
        stopped = true;
        auto ending = followers;
        ending.insert(ending.end(), retired.begin(), retired.end());
        auto ending_poller = std::move(poller);
        lock.unlock();
        discovery_lock.unlock();

        std::ranges::for_each(ending, &LakeFollower::Retire);
        std::ranges::for_each(ending, &LakeFollower::Join);
    }

private:
    void Publish() {
        const Lock publishing(publish_mutex);
        lake_register.AssignIds(Current());
        std::vector<std::shared_ptr<std::function<void()>>> listeners;
        {
            const Lock lock(mutex);
            LakeStates next;
            for (const auto &follower : followers) {
                if (const auto state = follower->State(); state && !next.Find(state->id)) {
                    next.Set(state->id, state);
                }
            }
            if (stopped || next == states) {
                return;
            }
            std::swap(states, next);
            for (const auto &subscriber : subscribers) {
                if (auto listener = subscriber.lock()) {
                    listeners.push_back(std::move(listener));
                }
            }
        }
        for (const auto &listener : listeners) {
            try {
                (*listener)();
            } catch (const std::exception &error) {
                LogFailure("could not act on a change to a lake", error);
            }
        }
    }

    void RunPoller(const std::stop_token &stop) {
        MarkBackgroundThread();
        auto last_poll = std::chrono::steady_clock::now();
        while (WaitForTurn(last_poll, stop)) {
            last_poll = std::chrono::steady_clock::now();
            const bool was_woken = woken.exchange(false);
            try {
                for (const auto &follower : Discover()) {
                    if (was_woken && !follower->Failure()) {
                        follower->Request();
                    } else {
                        follower->Poll();
                    }
                }
                Publish();
            } catch (const std::exception &error) {
                LogFailure("could not poll the lakes", error);
            }
            if (was_woken) {
                std::this_thread::sleep_for(PAUSE_AFTER_WAKE);
            }
        }
    }

    //! False once the feed is stopped.
    bool WaitForTurn(std::chrono::steady_clock::time_point last_poll, const std::stop_token &stop) {
        Lock lock(mutex);
        const auto has_subscribers = [&]() STOKER_REQUIRES(mutex) {
            std::erase_if(subscribers, [](const auto &subscriber) { return subscriber.expired(); });
            return !subscribers.empty();
        };
        while (poller_signal.wait(lock, stop, has_subscribers) && !stop.stop_requested()) {
            const auto waited = std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - last_poll);
            const auto remaining = settings.poll_interval.load() - waited;
            if (woken || remaining <= 0s) {
                return true;
            }
            poller_signal.wait_for(lock, stop, std::min(remaining, LONGEST_SLEEP), [&] { return woken.load(); });
        }
        return false;
    }

    Connections &connections;
    const Settings &settings;
    LakeRegister lake_register;
    //! Stays set while nobody is subscribed, so that Wake then takes no lock.
    std::atomic<bool> woken{false};

    // Locks are taken in this order, then the register's, and a follower's own last.
    Mutex publish_mutex;

    Mutex discovery_mutex;
    std::map<uint64_t, std::shared_ptr<LakeFollower>> by_oid STOKER_GUARDED_BY(discovery_mutex);
    //! Detached, and perhaps still waiting for a server.
    Followers retired STOKER_GUARDED_BY(discovery_mutex);

    mutable Mutex mutex;
    //! Changed under `discovery_mutex` too.
    bool stopped = false;
    Followers followers STOKER_GUARDED_BY(mutex);
    LakeStates states STOKER_GUARDED_BY(mutex);
    std::vector<std::weak_ptr<std::function<void()>>> subscribers STOKER_GUARDED_BY(mutex);
    std::condition_variable_any poller_signal;
    std::jthread poller STOKER_GUARDED_BY(mutex);
};

LakeFeed::LakeFeed(Connections &connections, const Settings &settings, const StoreSurroundings &store,
                   std::function<void()> on_records_due)
    : implementation(std::make_unique<Implementation>(connections, settings, store, std::move(on_records_due))) {}

LakeFeed::~LakeFeed() {
    Stop();
}

void LakeFeed::Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after) {
    implementation->Reconcile(before, after);
}

std::vector<CatalogChange> LakeFeed::DueRecords() {
    return implementation->DueRecords();
}

LakeStates LakeFeed::States() const {
    return implementation->States();
}

std::shared_ptr<const LakeState> LakeFeed::Find(const std::string &lake_id) const {
    const auto states = States();
    const auto *state = states.Find(lake_id);
    return state ? *state : nullptr;
}

std::vector<LakeFailure> LakeFeed::Failures() const {
    std::vector<LakeFailure> failures;
    for (const auto &follower : implementation->Current()) {
        if (auto failure = follower->Failure()) {
            failures.push_back(*std::move(failure));
        }
    }
    return failures;
}

LakeStates LakeFeed::Sync(const std::stop_token &stop) {
    implementation->Sync(implementation->Discover(), stop);
    return States();
}

std::shared_ptr<const LakeState> LakeFeed::Sync(const std::string &lake_id, const std::stop_token &stop) {
    auto followers = implementation->Discover();
    implementation->Identify(followers);
    const bool is_known = std::ranges::count(followers, lake_id, &LakeFollower::KnownId) > 0;
    std::erase_if(followers, [&](const auto &follower) {
        const auto id = follower->KnownId();
        return id ? *id != lake_id : is_known;
    });
    implementation->Sync(followers, stop);
    return Find(lake_id);
}

std::optional<bool> LakeFeed::Contains(const std::string &lake_id, const LakePosition &position,
                                       const std::stop_token &stop) {
    const auto has_commit = [&](const LakeState &state) {
        const auto *commit = state.commits.Find(position.snapshot_id);
        return commit && commit->time == position.snapshot_time;
    };
    if (const auto known = Find(lake_id); known && has_commit(*known)) {
        return true;
    }
    const auto state = Sync(lake_id, stop);
    if (!state || !state->error.empty() || stop.stop_requested() ||
        (position.snapshot_id < state->snapshot_id && !state->commits.Find(position.snapshot_id))) {
        return std::nullopt;
    }
    return has_commit(*state);
}

void LakeFeed::Wake() {
    implementation->Wake();
}

LakeFeed::Subscription LakeFeed::Subscribe(std::function<void()> on_change) {
    return implementation->Subscribe(std::move(on_change));
}

std::optional<std::string> LakeFeed::LakeIdOf(std::string_view alias) {
    const auto followers = implementation->Discover();
    const auto found = std::ranges::find_if(
        followers, [&](const auto &follower) { return EqualsIgnoringCase(follower->Attachment().alias, alias); });
    if (found == followers.end()) {
        return std::nullopt;
    }
    try {
        (*found)->EnsureSurveyed();
    } catch (const std::exception &error) {
        throw SqlError("cannot read the lake \"{}\": {}", alias, ErrorText(error));
    }
    implementation->Identify(followers);
    return (*found)->KnownId();
}

std::optional<std::string> LakeFeed::AliasOf(const std::string &lake_id) {
    const auto followers = implementation->Discover();
    implementation->Identify(followers);
    if (std::ranges::count(followers, lake_id, &LakeFollower::KnownId) == 0) {
        implementation->SurveyAll(followers);
    }
    const auto known = std::ranges::find(followers, lake_id, &LakeFollower::KnownId);
    return known == followers.end() ? std::nullopt : std::optional((*known)->Attachment().alias);
}

void LakeFeed::AwaitDetached() {
    implementation->AwaitDetached();
}

void LakeFeed::Stop() {
    implementation->Stop();
}

} // namespace stoker
