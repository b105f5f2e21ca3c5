#include "executor/cache/cache_ledger.hpp"

#include <ranges>

namespace stoker {
namespace {

//! Probation may grow to a tenth of the cache at the expense of protected blocks.
constexpr uint64_t PROBATION_DIVISOR = 10;

using Place = std::optional<std::list<CopyId>::iterator>;

void SetMembership(std::list<CopyId> &queue, Place &place, CopyId id, bool is_member) {
    if (is_member && !place) {
        place = queue.insert(queue.end(), id);
    } else if (!is_member && place) {
        queue.erase(*place);
        place.reset();
    }
}

void MakeNewest(std::list<CopyId> &queue, const Place &place) {
    if (place) {
        queue.splice(queue.end(), queue, *place);
    }
}

} // namespace

std::vector<CopyId> CacheLedger::Files() const {
    const auto ids = std::views::keys(entries);
    return {ids.begin(), ids.end()};
}

void CacheLedger::Add(CopyId id, FileShape shape, const BlockSet &present) {
    const auto [place, is_new] = entries.try_emplace(id, Entry{shape, present, present});
    if (is_new) {
        Recount(id, place->second);
    }
}

std::optional<CacheLedger::Victim> CacheLedger::Remove(CopyId id) {
    auto *entry = Find(id);
    if (!entry) {
        return std::nullopt;
    }
    Victim victim{.id = id, .content_bytes = entry->share.content, .was_warm = entry->share.kept > 0};
    Account(id, *entry, {});
    entries.erase(id);
    return victim;
}

void CacheLedger::Clear() {
    auto open_files = std::move(pins);
    *this = {};
    pins = std::move(open_files);
}

Admission CacheLedger::Admit(CopyId id, Admission asked, uint64_t disk_bytes) {
    const auto found = ghost_of.find(id);
    if (asked != Admission::PROBATION || found == ghost_of.end()) {
        return asked;
    }
    auto &ghost = *found->second;
    ghost.returned_bytes += disk_bytes;
    return ghost.returned_bytes <= ghost.evicted_bytes ? Admission::PROTECTED : asked;
}

void CacheLedger::Store(CopyId id, BlockRange blocks, Admission admission) {
    if (auto *entry = Find(id)) {
        const bool is_kept = admission != Admission::PROBATION;
        entry->present.set(blocks.begin, blocks.Size(), true);
        if (is_kept) {
            entry->kept.set(blocks.begin, blocks.Size(), true);
        }
        Recount(id, *entry);
        MakeNewest(is_kept ? kept : probation, is_kept ? entry->in_kept : entry->in_probation);
    }
}

void CacheLedger::Touch(CopyId id, BlockRange blocks) {
    auto *entry = Find(id);
    if (!entry) {
        return;
    }
    bool promoted = false;
    // A reader of an older version of the file may name blocks that this one lacks.
    for (auto block = blocks.begin; block < std::min<uint64_t>(blocks.end, entry->present.size()); ++block) {
        promoted |= entry->present.test(block) && !entry->kept.test_set(block);
    }
    if (promoted) {
        Recount(id, *entry);
    }
    MakeNewest(kept, entry->in_kept);
}

void CacheLedger::Protect(CopyId id) {
    if (auto *entry = Find(id)) {
        entry->kept = entry->present;
        entry->is_replaced = false;
        Recount(id, *entry);
        MakeNewest(kept, entry->in_kept);
    }
}

void CacheLedger::MarkReplaced(CopyId id) {
    if (auto *entry = Find(id)) {
        entry->is_replaced = true;
        Recount(id, *entry);
    }
}

void CacheLedger::Unpin(CopyId id) {
    if (--pins[id] == 0) {
        pins.erase(id);
    }
}

std::optional<CacheLedger::Victim> CacheLedger::Evict(Admission admission, uint64_t capacity_bytes) {
    if (const auto id = OldestUnpinned(replaced)) {
        return Remove(*id);
    }
    if (admission == Admission::FREE_SPACE) {
        return std::nullopt;
    }
    const bool probation_has_its_share = totals.probation >= capacity_bytes / PROBATION_DIVISOR;
    if (admission == Admission::PROTECTED || probation_has_its_share) {
        auto victim = EvictFromProbation(capacity_bytes);
        if (victim || admission == Admission::PROBATION) {
            return victim;
        }
    }
    const auto id = OldestUnpinned(kept);
    return id ? Remove(*id) : EvictFromProbation(capacity_bytes);
}

std::optional<CacheLedger::Victim> CacheLedger::EvictAny() {
    return entries.empty() ? std::nullopt : Remove(entries.begin()->first);
}

CacheLedger::Entry *CacheLedger::Find(CopyId id) {
    const auto found = entries.find(id);
    return found == entries.end() ? nullptr : &found->second;
}

void CacheLedger::Account(CopyId id, Entry &entry, Totals share) {
    for (const auto total : {&Totals::content, &Totals::replaced, &Totals::probation, &Totals::kept}) {
        totals.*total += share.*total - entry.share.*total;
    }
    entry.share = share;
    SetMembership(replaced, entry.in_replaced, id, share.replaced > 0);
    SetMembership(probation, entry.in_probation, id, share.probation > 0);
    SetMembership(kept, entry.in_kept, id, share.kept > 0);
}

void CacheLedger::Recount(CopyId id, Entry &entry) {
    const auto &shape = entry.shape;
    const auto disk_bytes = shape.OverheadBytes() + shape.DiskBytes(entry.present);
    Totals share{.content = shape.ContentBytes(entry.present)};
    if (entry.is_replaced) {
        share.replaced = disk_bytes;
    } else {
        share.kept = entry.kept.any() ? shape.OverheadBytes() + shape.DiskBytes(entry.kept) : 0;
        share.probation = disk_bytes - share.kept;
    }
    Account(id, entry, share);
}

std::optional<CopyId> CacheLedger::OldestUnpinned(const Queue &queue) const {
    const auto found = std::ranges::find_if(queue, [&](CopyId id) { return !pins.contains(id); });
    return found == queue.end() ? std::nullopt : std::optional(*found);
}

std::optional<CacheLedger::Victim> CacheLedger::EvictFromProbation(uint64_t capacity_bytes) {
    const auto id = OldestUnpinned(probation);
    if (!id) {
        return std::nullopt;
    }
    auto &entry = *Find(*id);
    const auto leaving = entry.present - entry.kept;
    Haunt(*id, entry.shape.DiskBytes(leaving), capacity_bytes);
    if (entry.kept.none()) {
        return Remove(*id);
    }
    entry.present = entry.kept;
    Recount(*id, entry);
    return Victim{*id, RunsOf(leaving), entry.shape.ContentBytes(leaving)};
}

void CacheLedger::Haunt(CopyId id, uint64_t evicted_bytes, uint64_t capacity_bytes) {
    const auto forget = [&](std::list<Ghost>::iterator ghost) {
        ghost_bytes -= ghost->evicted_bytes;
        ghost_of.erase(ghost->id);
        ghosts.erase(ghost);
    };
    if (const auto earlier = ghost_of.find(id); earlier != ghost_of.end()) {
        forget(earlier->second);
    }
    if (evicted_bytes > 0) {
        ghost_of[id] = ghosts.insert(ghosts.end(), {id, evicted_bytes});
        ghost_bytes += evicted_bytes;
    }
    while (ghost_bytes > capacity_bytes) {
        forget(ghosts.begin());
    }
}

} // namespace stoker
