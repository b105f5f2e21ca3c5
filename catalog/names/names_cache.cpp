#include "catalog/names/names_cache.hpp"

#include <algorithm>

namespace stoker {

namespace {

//! Turns `snapshot` into exactly `names`.
void Replace(NamesSnapshot &snapshot, std::vector<LakeName> names) {
    std::ranges::sort(names, {}, &LakeName::id);
    const auto before = snapshot;
    before.Scan({}, [&](const LakeName &name) {
        if (!std::ranges::binary_search(names, name.id, {}, &LakeName::id)) {
            snapshot.Remove(name.id);
        }
    });
    for (auto &name : names) {
        snapshot.Put(std::move(name));
    }
}

} // namespace

bool NamesCache::Version::CatchUp(const NameEvents &events) {
    if (events.through <= number) {
        return true;
    }
    if (events.after > number) {
        return false;
    }
    for (const auto id : events.dropped) {
        names.Remove(id);
    }
    for (const auto &name : events.named) {
        names.Put(name);
    }
    number = events.through;
    return true;
}

NamesCache::Load::Load(NamesCache &cache) : cache(cache) {
    const std::lock_guard lock(cache.write_mutex);
    generation = cache.generation;
    cache.running_loads++;
}

NamesCache::Load::~Load() {
    const std::lock_guard lock(cache.write_mutex);
    if (--cache.running_loads == 0) {
        cache.missed_by_loads.clear();
    }
}

bool NamesCache::Load::Publish(int64_t version, std::vector<LakeName> names) {
    std::unique_lock lock(cache.write_mutex);
    Version loaded{version, cache.newest.names};
    lock.unlock();
    Replace(loaded.names, std::move(names));
    lock.lock();

    if (generation != cache.generation) {
        return false;
    }
    for (const auto &[through, events] : cache.missed_by_loads) {
        loaded.CatchUp(events);
    }
    const bool has_gap = !cache.missed_by_loads.empty() && cache.missed_by_loads.rbegin()->first > loaded.number;
    if (has_gap || loaded.number < cache.newest.number) {
        return false;
    }
    std::swap(cache.newest, loaded);
    cache.Show(cache.newest.names);
    return true;
}

std::optional<NamesSnapshot> NamesCache::Read() const {
    const std::lock_guard lock(read_mutex);
    return published;
}

bool NamesCache::Apply(const NameEvents &events) {
    const std::lock_guard lock(write_mutex);
    if (running_loads > 0) {
        missed_by_loads.emplace(events.through, events);
    }
    auto next = newest;
    if (!published || !next.CatchUp(events)) {
        Show(std::nullopt);
        return false;
    }
    newest = std::move(next);
    Show(newest.names);
    return true;
}

void NamesCache::Invalidate() {
    const std::lock_guard lock(write_mutex);
    generation++;
    newest.number = -1;
    missed_by_loads.clear();
    Show(std::nullopt);
}

void NamesCache::Show(std::optional<NamesSnapshot> names) {
    std::unique_lock lock(read_mutex);
    published.swap(names);
    lock.unlock();
    superseded = std::move(names);
}

} // namespace stoker
