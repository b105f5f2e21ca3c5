#include "catalog/persistent_tree.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <iterator>
#include <vector>

namespace stoker {

namespace {

using Item = PersistentTree::Item;
using Probe = PersistentTree::Probe;

constexpr size_t MAX_SLOTS = 32;
constexpr size_t MIN_SLOTS = MAX_SLOTS / 2;

struct Slot {
    //! An entry in a leaf, else a child.
    boost::intrusive_ptr<Item> item;
    //! The least entry under `item`, which keeps it alive. So no key is ever copied.
    const Item *first;
};

} // namespace

struct PersistentTree::Node final : Item {
    //! Zero in a leaf.
    size_t level = 0;
    //! Never empty. The spare slot holds an overflow until the parent splits the node.
    boost::container::static_vector<Slot, MAX_SLOTS + 1> slots;
};

namespace {

using Node = PersistentTree::Node;

const Node &AsNode(const Item &item) {
    return static_cast<const Node &>(item);
}

Slot SlotOf(boost::intrusive_ptr<Item> node) {
    const auto *first = AsNode(*node).slots.front().first;
    return {std::move(node), first};
}

//! The node, copied first if anything else refers to it.
Node &Own(boost::intrusive_ptr<Item> &node) {
    if (node->use_count() > 1) {
        // Each count that the copy raises is a cache miss in a large tree. This lets them overlap.
        for (const auto &slot : AsNode(*node).slots) {
            __builtin_prefetch(slot.item.get(), 1);
        }
        node = new Node(AsNode(*node));
    }
    return static_cast<Node &>(*node);
}

//! The last slot that starts at or before the key, or else the first.
size_t Locate(const Node &node, Probe probe) {
    const auto after = std::partition_point(node.slots.begin() + 1, node.slots.end(), [&](const Slot &slot) {
        return probe.compare(*slot.first, probe.key) <= 0;
    });
    return static_cast<size_t>(after - node.slots.begin()) - 1;
}

//! Moves slots between neighbours until `left` has `left_size`.
void Shift(Node &left, Node &right, size_t left_size) {
    const auto surplus = std::ssize(left.slots) - static_cast<ptrdiff_t>(left_size);
    if (surplus > 0) {
        const auto from = left.slots.end() - surplus;
        right.slots.insert(right.slots.begin(), std::make_move_iterator(from),
                           std::make_move_iterator(left.slots.end()));
        left.slots.erase(from, left.slots.end());
    } else {
        const auto to = right.slots.begin() - surplus;
        left.slots.insert(left.slots.end(), std::make_move_iterator(right.slots.begin()), std::make_move_iterator(to));
        right.slots.erase(right.slots.begin(), to);
    }
}

//! Restores the invariants of the child at `position`, after one change to it.
void Repair(Node &parent, size_t position) {
    auto slot = parent.slots.begin() + static_cast<ptrdiff_t>(position);
    auto &child = Own(slot->item);
    slot->first = child.slots.front().first;
    if (child.slots.size() > MAX_SLOTS) {
        boost::intrusive_ptr<Node> right = new Node;
        right->level = child.level;
        Shift(child, *right, MIN_SLOTS);
        parent.slots.insert(slot + 1, SlotOf(std::move(right)));
    } else if (child.slots.size() < MIN_SLOTS) {
        slot -= position > 0 ? 1 : 0;
        auto &left = Own(slot[0].item);
        auto &right = Own(slot[1].item);
        const auto total = left.slots.size() + right.slots.size();
        Shift(left, right, total <= MAX_SLOTS ? total : total / 2);
        if (right.slots.empty()) {
            parent.slots.erase(slot + 1);
        } else {
            slot[1].first = right.slots.front().first;
        }
    }
}

//! Sets the probe's entry under `node`, or erases it if `entry` is null. Returns the change in size.
int Change(Node &node, Probe probe, boost::intrusive_ptr<Item> &entry) {
    const auto position = Locate(node, probe);
    const auto slot = node.slots.begin() + static_cast<ptrdiff_t>(position);
    if (node.level > 0) {
        const auto growth = Change(Own(slot->item), probe, entry);
        Repair(node, position);
        return growth;
    }
    const auto order = probe.compare(*slot->first, probe.key);
    if (!entry) {
        if (order != 0) {
            return 0;
        }
        // The probe's key may belong to the entry, so the caller lets go of it.
        entry = std::move(slot->item);
        node.slots.erase(slot);
        return -1;
    }
    if (order == 0) {
        slot->first = entry.get();
        slot->item.swap(entry);
        return 0;
    }
    node.slots.insert(order < 0 ? slot + 1 : slot, Slot{entry, entry.get()});
    return 1;
}

//! What remains of one side of a diff: whole subtrees and entries, the least on top.
class Frontier {
public:
    struct Part {
        const Item *item;
        //! Zero for an entry.
        size_t height;
    };

    explicit Frontier(const Item *root) {
        if (root) {
            parts.push_back({root, AsNode(*root).level + 1});
        }
    }

    [[nodiscard]] Part Top() const { return parts.empty() ? Part{nullptr, 0} : parts.back(); }

    const Item *Pop() {
        const auto *item = parts.back().item;
        parts.pop_back();
        return item;
    }

    void Expand() {
        const auto &node = AsNode(*Pop());
        for (auto position = node.slots.size(); position-- > 0;) {
            parts.push_back({node.slots[position].item.get(), node.level});
        }
    }

private:
    std::vector<Part> parts;
};

} // namespace

void PersistentTree::Cursor::Advance() {
    for (size_t level = 0; nodes[level]; level++) {
        if (++positions[level] < nodes[level]->slots.size()) {
            Settle(level);
            return;
        }
    }
    entry = nullptr;
}

//! Goes down to the least entry under the current slot of `level`.
void PersistentTree::Cursor::Settle(size_t level) {
    for (; level > 0; level--) {
        nodes[level - 1] = &AsNode(*nodes[level]->slots[positions[level]].item);
        positions[level - 1] = 0;
    }
    entry = nodes[0]->slots[positions[0]].first;
}

const Item *PersistentTree::Find(Probe probe) const {
    if (!root) {
        return nullptr;
    }
    const auto *node = &AsNode(*root);
    while (node->level > 0) {
        node = &AsNode(*node->slots[Locate(*node, probe)].item);
    }
    const auto *entry = node->slots[Locate(*node, probe)].first;
    return probe.compare(*entry, probe.key) == 0 ? entry : nullptr;
}

PersistentTree::Cursor PersistentTree::First() const {
    Cursor cursor;
    if (root) {
        const auto &node = AsNode(*root);
        cursor.nodes[node.level] = &node;
        cursor.Settle(node.level);
    }
    return cursor;
}

PersistentTree::Cursor PersistentTree::LowerBound(Probe probe) const {
    Cursor cursor;
    for (const Item *item = root.get(); item && !cursor.entry;) {
        const auto &node = AsNode(*item);
        const auto position = Locate(node, probe);
        cursor.nodes[node.level] = &node;
        cursor.positions[node.level] = static_cast<uint8_t>(position);
        item = node.slots[position].item.get();
        cursor.entry = node.level == 0 ? item : nullptr;
    }
    if (cursor.entry && probe.compare(*cursor.entry, probe.key) < 0) {
        cursor.Advance();
    }
    return cursor;
}

void PersistentTree::Set(Probe probe, boost::intrusive_ptr<Item> entry) {
    if (!root) {
        boost::intrusive_ptr<Node> leaf = new Node;
        leaf->slots.push_back({entry, entry.get()});
        root = std::move(leaf);
        size = 1;
        return;
    }
    auto &node = Own(root);
    size += static_cast<size_t>(Change(node, probe, entry));
    if (node.slots.size() > MAX_SLOTS) {
        boost::intrusive_ptr<Node> parent = new Node;
        parent->level = node.level + 1;
        parent->slots.push_back(SlotOf(std::move(root)));
        Repair(*parent, 0);
        root = std::move(parent);
    }
}

void PersistentTree::Erase(Probe probe) {
    if (!root) {
        return;
    }
    auto &node = Own(root);
    boost::intrusive_ptr<Item> erased;
    size += static_cast<size_t>(Change(node, probe, erased));
    if (node.slots.empty()) {
        root.reset();
    } else if (node.level > 0 && node.slots.size() == 1) {
        root = node.slots.front().item;
    }
}

void PersistentTree::Diff(const PersistentTree &before, const PersistentTree &after,
                          int (*compare)(const Item &left, const Item &right),
                          const std::function<void(const Item *old_entry, const Item *new_entry)> &visit) {
    if (before.root == after.root) {
        return;
    }
    // The copies let `visit` change either tree.
    const auto old_root = before.root;
    const auto new_root = after.root;
    Frontier old_side(old_root.get());
    Frontier new_side(new_root.get());
    while (old_side.Top().item || new_side.Top().item) {
        const auto old_top = old_side.Top();
        const auto new_top = new_side.Top();
        if (old_top.item == new_top.item) {
            old_side.Pop();
            new_side.Pop();
        } else if (old_top.height > 0 || new_top.height > 0) {
            (old_top.height >= new_top.height ? old_side : new_side).Expand();
        } else {
            const auto order = !old_top.item ? 1 : !new_top.item ? -1 : compare(*old_top.item, *new_top.item);
            visit(order <= 0 ? old_side.Pop() : nullptr, order >= 0 ? new_side.Pop() : nullptr);
        }
    }
}

} // namespace stoker
