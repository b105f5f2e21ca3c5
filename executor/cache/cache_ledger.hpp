#pragma once

#include "executor/cache/admission.hpp"
#include "executor/cache/blocks.hpp"
#include "executor/storage/copy_id.hpp"

#include <list>
#include <unordered_map>

namespace stoker {

//! Accounts for a cache's space and chooses what to evict. It touches no disk, and is not thread-safe.
//!
//! Each file has a part on probation and a protected part, and each kind is evicted least recently used first. One big
//! scan therefore costs the protected blocks no more than probation's share of the cache. Calls about a file that is
//! not listed do nothing.
class CacheLedger {
public:
    struct Victim {
        CopyId id;
        //! Empty when the whole file goes.
        std::vector<BlockRange> blocks;
        uint64_t content_bytes = 0;
        //! Protected blocks of a file that is not replaced.
        bool was_warm = false;
    };

    [[nodiscard]] uint64_t ContentBytes() const { return totals.content; }
    [[nodiscard]] uint64_t DiskBytes() const { return totals.replaced + totals.probation + totals.kept; }
    [[nodiscard]] uint64_t ReplacedBytes() const { return totals.replaced; }
    [[nodiscard]] bool Contains(CopyId id) const { return entries.contains(id); }
    [[nodiscard]] std::vector<CopyId> Files() const;

    //! Lists a file, with its `present` blocks protected.
    void Add(CopyId id, FileShape shape, const BlockSet &present);
    std::optional<Victim> Remove(CopyId id);
    //! Forgets all but the pins.
    void Clear();

    //! A query's blocks skip probation if as many of the file's were evicted from it lately: they would have been hits
    //! in a cache without stale protected blocks. Call it once for each store.
    Admission Admit(CopyId id, Admission asked, uint64_t disk_bytes);
    void Store(CopyId id, BlockRange blocks, Admission admission);
    //! A query has read blocks that it did not fetch.
    void Touch(CopyId id, BlockRange blocks);
    //! Treats all of the file's blocks as just warmed.
    void Protect(CopyId id);
    void MarkReplaced(CopyId id);

    //! A pinned file is open. It need not be listed.
    void Pin(CopyId id) { ++pins[id]; }
    void Unpin(CopyId id);

    //! Strikes off the best victim that is not pinned, if `admission` allows one.
    std::optional<Victim> Evict(Admission admission, uint64_t capacity_bytes);
    //! Strikes off any file, pinned or not.
    std::optional<Victim> EvictAny();

private:
    using Queue = std::list<CopyId>;

    struct Totals {
        uint64_t content = 0;
        uint64_t replaced = 0;
        uint64_t probation = 0;
        uint64_t kept = 0;
    };

    struct Entry {
        FileShape shape;
        BlockSet present;
        //! The protected ones of those.
        BlockSet kept;
        bool is_replaced = false;
        Totals share;
        //! The file is in each queue in which it has a share.
        std::optional<Queue::iterator> in_replaced, in_probation, in_kept;
    };

    struct Ghost {
        CopyId id;
        uint64_t evicted_bytes = 0;
        uint64_t returned_bytes = 0;
    };

    Entry *Find(CopyId id);
    void Account(CopyId id, Entry &entry, Totals share);
    void Recount(CopyId id, Entry &entry);
    [[nodiscard]] std::optional<CopyId> OldestUnpinned(const Queue &queue) const;
    std::optional<Victim> EvictFromProbation(uint64_t capacity_bytes);
    void Haunt(CopyId id, uint64_t evicted_bytes, uint64_t capacity_bytes);

    std::unordered_map<CopyId, Entry> entries;
    std::unordered_map<CopyId, uint32_t> pins;
    Totals totals;
    Queue replaced, probation, kept;
    //! The latest evictions from probation, up to one cache's worth.
    std::list<Ghost> ghosts;
    std::unordered_map<CopyId, std::list<Ghost>::iterator> ghost_of;
    uint64_t ghost_bytes = 0;
};

} // namespace stoker
