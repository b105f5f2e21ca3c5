#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace stoker {

//! The copy-on-write B+tree behind PersistentMap, with the types erased so that it is compiled once.
//!
//! A copy shares every node. A change copies those nodes on its path that another tree can reach, and edits the rest
//! in place, so a run of changes pays for each node once. Entries are never copied, and may be in several trees.
//! Any number of threads may read and copy one tree; to change it takes a copy of one's own.
class PersistentTree {
public:
    //! A node, or an entry that the user of the tree derives from it.
    struct Item : boost::intrusive_ref_counter<Item> {
        virtual ~Item() = default;
    };
    struct Node;

    //! The start of a key, as bytes. If one key sorts before another, its head must not sort after the other's.
    using KeyHead = std::array<uint8_t, 56>;

    //! A key to search for. `compare` is negative if the entry sorts before the key, and zero if it has that key.
    struct Probe {
        const void *key;
        int (*compare)(const Item &entry, const void *key);
        //! Given by all the probes of a tree, or by none. Nodes then keep enough of their keys' heads for a search to
        //! touch few entries, each of which is a cache miss.
        KeyHead (*head_of)(const Item &entry) = nullptr;
        KeyHead head{};
    };

    //! A place in key order. Valid until its tree is changed or destroyed.
    class Cursor {
    public:
        //! Null past the last entry.
        [[nodiscard]] const Item *Entry() const { return entry; }
        void Advance();

    private:
        friend class PersistentTree;
        //! Enough for 8^11 entries.
        static constexpr size_t MAX_HEIGHT = 12;

        void Settle(size_t level);

        const Item *entry = nullptr;
        //! From the leaf up; null above the root.
        std::array<const Node *, MAX_HEIGHT + 1> nodes{};
        std::array<uint8_t, MAX_HEIGHT> positions{};
    };

    [[nodiscard]] size_t Size() const { return root ? size : 0; }
    [[nodiscard]] const Item *Find(const Probe &probe) const;
    [[nodiscard]] Cursor First() const;
    [[nodiscard]] Cursor LowerBound(const Probe &probe) const;

    //! Adds `entry`, whose key is the probe's, or replaces the one with that key.
    void Set(const Probe &probe, boost::intrusive_ptr<Item> entry);
    void Erase(const Probe &probe);

    //! Visits, in key order, each key whose entry is not the same object in both trees. A missing side is null.
    static void Diff(const PersistentTree &before, const PersistentTree &after,
                     int (*compare)(const Item &left, const Item &right),
                     const std::function<void(const Item *old_entry, const Item *new_entry)> &visit);

private:
    boost::intrusive_ptr<Item> root;
    size_t size = 0;
};

} // namespace stoker
