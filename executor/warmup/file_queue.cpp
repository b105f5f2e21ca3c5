#include "executor/warmup/file_queue.hpp"

namespace stoker {
namespace {

size_t LaneIndex(const OwedFile &file) {
    return static_cast<size_t>(file.need == Need::LOAD ? Lane::EVICTING : Lane::FREE_SPACE);
}

std::pair<FileId, FileAddress> Place(const OwedFile &file) {
    return {file.need == Need::LOAD ? file.address.id : -file.address.id, file.address};
}

std::map<std::string, SnapshotId> OldestOf(const std::map<std::string, std::multiset<SnapshotId>> &snapshots) {
    std::map<std::string, SnapshotId> oldest;
    for (const auto &[lake, owed] : snapshots) {
        if (!owed.empty()) {
            oldest[lake] = *owed.begin();
        }
    }
    return oldest;
}

template <class Value>
void EraseOne(std::multiset<Value> &values, const Value &value) {
    values.erase(values.find(value));
}

} // namespace

bool FileQueue::Add(OwedFile file) {
    const FileAddress address = file.address;
    const auto [found, added] = entries.try_emplace(address, Entry{std::move(file)});
    if (added) {
        Index(found->second);
    }
    return added;
}

std::optional<OwedFile> FileQueue::Remove(const FileAddress &address) {
    auto node = entries.extract(address);
    if (!node) {
        return std::nullopt;
    }
    Unindex(node.mapped());
    return node.mapped().state == State::SKIPPED ? std::nullopt : std::optional(std::move(node.mapped().file));
}

std::vector<FileAddress> FileQueue::FilesIn(const std::string &lake) const {
    std::vector<FileAddress> files;
    for (auto entry = entries.lower_bound({lake}); entry != entries.end() && entry->first.lake == lake; ++entry) {
        files.push_back(entry->first);
    }
    return files;
}

bool FileQueue::IsPending(const FileAddress &address) const {
    return entries.contains(address) && !IsSkipped(address);
}

std::vector<OwedFile> FileQueue::Take(Lane lane, size_t max_files, uint64_t max_bytes) {
    std::vector<OwedFile> files;
    uint64_t bytes = 0;
    while (HasReady(lane) && files.size() < max_files) {
        Entry &entry = entries.at(ready.at(static_cast<size_t>(lane)).begin()->second);
        bytes += entry.file.key.size_bytes;
        if (bytes > max_bytes && !files.empty()) {
            break;
        }
        Move(entry, State::TAKEN);
        files.push_back(entry.file);
    }
    return files;
}

bool FileQueue::IsTaken(const OwedFile &file) const {
    const auto found = entries.find(file.address);
    return found != entries.end() && found->second.state == State::TAKEN && found->second.file.key == file.key;
}

void FileQueue::PutBack(const FileAddress &address) {
    Move(entries.at(address), State::READY);
}

void FileQueue::Skip(const FileAddress &address) {
    Entry &entry = entries.at(address);
    Unindex(entry);
    entry.state = State::SKIPPED;
    // Or else asking again would evict its neighbours, and call them all warm.
    entry.file.need = Need::BACKFILL;
    entry.file.failures = 0;
    Index(entry);
}

void FileQueue::Delay(const FileAddress &address, Duration until) {
    Entry &entry = entries.at(address);
    Unindex(entry);
    entry.state = State::DELAYED;
    entry.until = until;
    entry.file.failures++;
    Index(entry);
}

void FileQueue::ReleaseDelayed(Duration now) {
    while (!delayed.empty() && delayed.begin()->first <= now) {
        Move(entries.at(delayed.begin()->second), State::READY);
    }
}

std::optional<Duration> FileQueue::NextRelease() const {
    return delayed.empty() ? std::nullopt : std::optional(delayed.begin()->first);
}

std::optional<TimePoint> FileQueue::OldestTrigger() const {
    return triggers.empty() ? std::nullopt : std::optional(*triggers.begin());
}

std::map<std::string, SnapshotId> FileQueue::OldestSnapshots() const {
    return OldestOf(snapshots);
}

std::map<std::string, SnapshotId> FileQueue::OldestPendingSnapshots() const {
    return OldestOf(pending_snapshots);
}

void FileQueue::Index(const Entry &entry) {
    const OwedFile &file = entry.file;
    snapshots[file.address.lake].insert(file.snapshot);
    if (entry.state == State::SKIPPED) {
        skipped.insert(file.address);
        skipped_bytes += file.key.size_bytes;
        return;
    }
    pending_snapshots[file.address.lake].insert(file.snapshot);
    triggers.insert(file.triggered_at);
    pending_bytes += file.key.size_bytes;
    failing_files += file.failures > 0 ? 1 : 0;
    if (entry.state == State::READY) {
        ready.at(LaneIndex(file)).insert(Place(file));
    } else if (entry.state == State::DELAYED) {
        delayed.emplace(entry.until, file.address);
    }
}

void FileQueue::Unindex(const Entry &entry) {
    const OwedFile &file = entry.file;
    EraseOne(snapshots.at(file.address.lake), file.snapshot);
    if (entry.state == State::SKIPPED) {
        skipped.erase(file.address);
        skipped_bytes -= file.key.size_bytes;
        return;
    }
    EraseOne(pending_snapshots.at(file.address.lake), file.snapshot);
    EraseOne(triggers, file.triggered_at);
    pending_bytes -= file.key.size_bytes;
    failing_files -= file.failures > 0 ? 1 : 0;
    ready.at(LaneIndex(file)).erase(Place(file));
    delayed.erase({entry.until, file.address});
}

void FileQueue::Move(Entry &entry, State state) {
    Unindex(entry);
    entry.state = state;
    Index(entry);
}

} // namespace stoker
