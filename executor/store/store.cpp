#include "executor/store/store.hpp"

#include "common/sql_error.hpp"
#include "executor/host/waiting.hpp"
#include "executor/store/definition_tables.hpp"

#include <algorithm>

namespace stoker {

namespace {

//! A loss with no new version to read means that an open transaction holds the version row.
constexpr int MAX_LOSSES_WITHOUT_PROGRESS = 20;
//! After this many, an edit runs under the lock, so that quicker edits cannot starve it.
constexpr int MAX_UNLOCKED_EDITS = 2;

std::unique_lock<std::timed_mutex> Lock(std::timed_mutex &mutex, const std::stop_token &stop) {
    return LockUnlessStopped(mutex, [&] { ThrowIfStopped(stop); });
}

} // namespace

Store::Store(Connections &connections, std::string database, bool is_shared, Listener on_change)
    : tables(std::make_unique<DefinitionTables>(connections, std::move(database), is_shared)),
      on_change(std::move(on_change)), current(std::make_shared<CatalogSnapshot>(CatalogSnapshot::Initial())) {}

Store::~Store() = default;

Store::Snapshot Store::Current() const {
    const std::scoped_lock lock(current_mutex);
    return current;
}

Store::Snapshot Store::Update(const Edit &edit, const std::stop_token &stop) {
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
        std::vector<StoredDefinition> stored;
        std::ranges::transform(changes, std::back_inserter(stored), Encode);
        // No stop token: a commit that is interrupted may have happened all the same.
        if (tables->TryWrite(base->version, stored, {})) {
            auto next = *base;
            next.version++;
            std::ranges::for_each(changes, [&](const CatalogChange &change) { next.Apply(change); });
            Publish(std::move(next));
            return Current();
        }
        if (CatchUp(stop)->version == base->version && ++losses_without_progress == MAX_LOSSES_WITHOUT_PROGRESS) {
            throw SqlError("another transaction is writing to Stoker's own tables. End it, and try again");
        }
    }
}

Store::Snapshot Store::Reload(const std::stop_token &stop) {
    const auto lock = Lock(write_mutex, stop);
    return CatchUp(stop);
}

Store::Snapshot Store::CatchUp(const std::stop_token &stop) {
    const auto base = Current();
    try {
        if (const auto changes = tables->ReadSince(base->version, stop)) {
            auto next = changes->is_complete ? CatalogSnapshot::Initial() : *base;
            next.version = changes->version;
            for (const auto &stored : changes->definitions) {
                next.Apply(Decode(stored));
            }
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
