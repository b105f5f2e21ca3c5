#pragma once

#include "catalog/names/names_snapshot.hpp"

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace stoker {

//! The net effect on a lake's names of the commits after version `after`, up to and including `through`.
struct NameEvents {
    int64_t after = 0;
    int64_t through = 0;
    std::vector<TableId> dropped;
    //! Created or renamed, as they are at `through`. These are applied after the drops.
    std::vector<LakeName> named;
};

//! One lake's names, kept current by events and rebuilt by loads. Thread-safe. Versions are the lake's snapshot ids.
//!
//! Invariants:
//! 1. What is published is every name at exactly one version. A commit's events appear together.
//! 2. Between invalidations the published version only grows, so a late load or event never undoes a newer one.
//! 3. A load that began before an invalidation is never published.
//! 4. Events do not spoil a load: those that arrive during it are replayed onto its result.
//! 5. After a gap in the events nothing is published, until a load covers the gap.
//! 6. A reader waits for no load and no writer, only for the copy of two pointers.
class NamesCache {
public:
    //! Begin it before listing the names. Dropping it unpublished, as a failed listing does, changes nothing.
    class Load {
    public:
        explicit Load(NamesCache &cache);
        Load(const Load &) = delete;
        Load &operator=(const Load &) = delete;
        ~Load();

        //! False if it was overtaken. Names that have not changed stay shared with earlier versions.
        bool Publish(int64_t version, std::vector<LakeName> names);

    private:
        NamesCache &cache;
        uint64_t generation = 0;
    };

    //! Nothing while a load is needed.
    [[nodiscard]] std::optional<NamesSnapshot> Read() const;

    //! Costs O(log n) for each name in it. Returns whether the published names now cover it; if not, load.
    bool Apply(const NameEvents &events);

    //! For when versions start again, as in a restored lake. It does not wait for loads.
    void Invalidate();

private:
    struct Version {
        int64_t number = -1;
        NamesSnapshot names;

        //! False, with no change, if events are missing in between.
        bool CatchUp(const NameEvents &events);
    };

    void Show(std::optional<NamesSnapshot> names);

    //! Held to change anything, and never while a load lists or builds.
    std::mutex write_mutex;
    uint64_t generation = 0;
    //! The last version published. It outlives a gap, for the next load to share with.
    Version newest;
    //! Held a little longer, so that freeing it falls to the writer and not to the last reader.
    std::optional<NamesSnapshot> superseded;
    size_t running_loads = 0;
    //! By `through`. Empty unless a load runs.
    std::multimap<int64_t, NameEvents> missed_by_loads;

    mutable std::mutex read_mutex;
    //! Changed under both locks.
    std::optional<NamesSnapshot> published;
};

} // namespace stoker
