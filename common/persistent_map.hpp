#pragma once

#include "common/persistent_tree.hpp"

#include <concepts>
#include <iterator>
#include <utility>

namespace stoker {

//! An ordered map whose copies cost O(1) and share what they have in common. A change costs O(log n), copies no key
//! or value, and is seen through this handle only. Any number of threads may read and copy one handle.
template <class Key, class Value>
class PersistentMap {
public:
    using value_type = std::pair<const Key, Value>;

    //! Valid until its handle is changed or destroyed: to change a map in a loop, iterate over a copy.
    class Iterator {
    public:
        using iterator_category = std::forward_iterator_tag;
        using value_type = PersistentMap::value_type;
        using difference_type = ptrdiff_t;
        using pointer = const value_type *;
        using reference = const value_type &;

        Iterator() = default;
        explicit Iterator(const PersistentTree::Cursor &cursor) : cursor(cursor) {}

        reference operator*() const { return PairOf(*cursor.Entry()); }
        pointer operator->() const { return &**this; }
        Iterator &operator++() {
            cursor.Advance();
            return *this;
        }
        Iterator operator++(int) {
            auto previous = *this;
            cursor.Advance();
            return previous;
        }
        bool operator==(const Iterator &other) const { return cursor.Entry() == other.cursor.Entry(); }

    private:
        PersistentTree::Cursor cursor;
    };

    //! Null if absent. The value lives for as long as any handle holds it.
    [[nodiscard]] const Value *Find(const Key &key) const { return ValueOf(tree.Find(ProbeFor(key))); }

    void Set(Key key, Value value) {
        auto *entry = new Entry(std::move(key), std::move(value));
        tree.Set(ProbeFor(entry->pair.first), entry);
    }

    void Erase(const Key &key) { tree.Erase(ProbeFor(key)); }

    [[nodiscard]] size_t size() const { return tree.Size(); }
    [[nodiscard]] bool empty() const { return tree.Size() == 0; }
    [[nodiscard]] Iterator begin() const { return Iterator(tree.First()); }
    [[nodiscard]] Iterator end() const { return {}; }
    [[nodiscard]] Iterator LowerBound(const Key &key) const { return Iterator(tree.LowerBound(ProbeFor(key))); }

    //! Calls `visit(key, old_value, new_value)` in key order for each key that was added (the old value is null),
    //! erased (the new one is) or given an unequal value. Between related maps it costs what changed.
    template <class Visit>
    friend void Diff(const PersistentMap &before, const PersistentMap &after, Visit &&visit) {
        PersistentTree::Diff(
            before.tree, after.tree, CompareEntries, [&](const Item *old_entry, const Item *new_entry) {
                if constexpr (std::equality_comparable<Value>) {
                    if (old_entry && new_entry && *ValueOf(old_entry) == *ValueOf(new_entry)) {
                        return;
                    }
                }
                visit(PairOf(new_entry ? *new_entry : *old_entry).first, ValueOf(old_entry), ValueOf(new_entry));
            });
    }

    friend bool operator==(const PersistentMap &left, const PersistentMap &right) {
        bool equal = left.size() == right.size();
        if (equal) {
            Diff(left, right, [&](const Key &, const Value *, const Value *) { equal = false; });
        }
        return equal;
    }

private:
    using Item = PersistentTree::Item;

    struct Entry final : Item {
        Entry(Key key, Value value) : pair(std::move(key), std::move(value)) {}
        value_type pair;
    };

    static const value_type &PairOf(const Item &entry) { return static_cast<const Entry &>(entry).pair; }
    static const Value *ValueOf(const Item *entry) { return entry ? &PairOf(*entry).second : nullptr; }

    static int Compare(const Item &entry, const void *key) {
        const auto &left = PairOf(entry).first;
        const auto &right = *static_cast<const Key *>(key);
        return left < right ? -1 : right < left ? 1 : 0;
    }
    static int CompareEntries(const Item &left, const Item &right) { return Compare(left, &PairOf(right).first); }
    static PersistentTree::Probe ProbeFor(const Key &key) { return {&key, Compare}; }

    PersistentTree tree;
};

} // namespace stoker
