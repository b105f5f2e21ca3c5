#include "executor/store/store.hpp"

#include "common/sql_error.hpp"
#include "executor/host/waiting.hpp"
#include "executor/store/definition_tables.hpp"
#include "executor/store/store_session.hpp"

#include <algorithm>

namespace stoker {

namespace {

//! A loss with no new version to read means that an open transaction holds the version row.
constexpr int MAX_LOSSES_WITHOUT_PROGRESS = 20;
//! After this many, an edit runs under the lock, so that quicker edits cannot starve it.
constexpr int MAX_UNLOCKED_EDITS = 2;
//! No try begins later than this after a lock was first met, so that the last one ends within 15 seconds.
constexpr std::chrono::seconds LOCK_PATIENCE{13};
//! Lets the other threads at the store between two tries.
constexpr std::chrono::milliseconds LOCK_PAUSE{100};

std::unique_lock<std::timed_mutex> Lock(std::timed_mutex &mutex, const std::stop_token &stop) {
    return LockUnlessStopped(mutex, [&] { ThrowIfStopped(stop); });
}

[[noreturn]] void ThrowLocked() {
    throw SqlError("another PostgreSQL session holds a lock on Stoker's own tables. End it, and try again");
}

void PauseForLock(std::chrono::steady_clock::time_point locked_since, const std::stop_token &stop) {
    if (std::chrono::steady_clock::now() - LOCK_PATIENCE > locked_since) {
        ThrowLocked();
    }
    SleepUnlessStopped(LOCK_PAUSE, stop);
    ThrowIfStopped(stop);
}

} // namespace

Store::Store(Connections &connections, std::string database, bool is_shared, Listener on_change)
    : tables(std::make_unique<DefinitionTables>(connections, std::move(database), is_shared)),
      on_change(std::move(on_change)), position(std::make_unique<StorePosition>()),
      current(std::make_shared<CatalogSnapshot>(CatalogSnapshot::Initial())) {}

Store::~Store() = default;

Store::Snapshot Store::Current() const {
    const std::scoped_lock lock(current_mutex);
    return current;
}

Store::Snapshot Store::Update(const Edit &edit, const std::stop_token &stop) {
    auto waiting_since = SteadyTime::max();
    for (int attempt = 0, losses_without_progress = 0;; attempt++) {
        auto lock = attempt < MAX_UNLOCKED_EDITS ? std::unique_lock<std::timed_mutex>() : Lock(write_mutex, stop);
        auto base = Current();
        const auto changes = edit(*base);
        if (changes.empty()) {
            return base;
        }
        if (!lock) {
            lock = Lock(write_mutex, stop);
        }
        if (base != Current()) {
            continue;
        }
        const auto began = std::chrono::steady_clock::now();
        try {
            if (auto committed = TryCommit(changes)) {
                return committed;
            }
            if (CatchUp(stop) == base && ++losses_without_progress == MAX_LOSSES_WITHOUT_PROGRESS) {
                throw SqlError("another transaction is writing to Stoker's own tables. End it, and try again");
            }
        } catch (const std::exception &error) {
            if (!IsLockTimeout(error)) {
                throw;
            }
            lock.unlock();
            waiting_since = std::min(waiting_since, began);
            PauseForLock(waiting_since, stop);
        }
    }
}

Store::Snapshot Store::TryCommit(const std::vector<CatalogChange> &changes) {
    std::vector<StoredDefinition> stored;
    std::ranges::transform(changes, std::back_inserter(stored), Encode);
    auto written = tables->TryWrite(*position, stored);
    if (!written) {
        return nullptr;
    }
    auto next = *Current();
    next.version = written->version;
    std::ranges::for_each(changes, [&](const CatalogChange &change) { next.Apply(change); });
    *position = std::move(*written);
    Publish(std::move(next));
    return Current();
}

Store::Snapshot Store::Reload(const std::stop_token &stop) {
    while (true) {
        if (auto snapshot = TryReload(stop)) {
            return snapshot;
        }
        PauseForLock(locked_since, stop);
    }
}

Store::Snapshot Store::Poll(const std::stop_token &stop) {
    auto snapshot = TryReload(stop);
    if (!snapshot) {
        ThrowLocked();
    }
    return snapshot;
}

Store::Snapshot Store::TryReload(const std::stop_token &stop) {
    const uint64_t locked_before = locked_reads;
    const auto lock = Lock(write_mutex, stop);
    // Threads share a failure that they queued behind. If each waited for the lock in turn, their waits would add up.
    if (locked_reads != locked_before) {
        return nullptr;
    }
    const auto began = std::chrono::steady_clock::now();
    try {
        auto snapshot = CatchUp(stop);
        locked_since = SteadyTime::max();
        return snapshot;
    } catch (const std::exception &error) {
        if (!IsLockTimeout(error)) {
            throw;
        }
        locked_since = std::min(locked_since.load(), began);
        locked_reads++;
        return nullptr;
    }
}

Store::Snapshot Store::CatchUp(const std::stop_token &stop) {
    const auto base = Current();
    try {
        if (auto changes = tables->ReadSince(*position, stop)) {
            auto next = changes->is_complete ? CatalogSnapshot::Initial() : *base;
            next.version = changes->position.version;
            for (const auto &stored : changes->definitions) {
                next.Apply(Decode(stored));
            }
            *position = std::move(changes->position);
            Publish(std::move(next));
        }
    } catch (const std::exception &) {
        // The built-in pools and group serve queries whatever ails the store.
        if (!published) {
            Publish(*base);
        }
        throw;
    }
    if (!published) {
        Publish(*base);
    }
    return Current();
}

void Store::Publish(CatalogSnapshot next) {
    const Snapshot after = std::make_shared<CatalogSnapshot>(std::move(next));
    Snapshot before = after;
    {
        const std::scoped_lock lock(current_mutex);
        current.swap(before);
    }
    on_change(std::exchange(published, true) ? *before : CatalogSnapshot(), *after);
}

} // namespace stoker
