#include "common/persistent_tree.hpp"

#include <boost/container/static_vector.hpp>
#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

namespace stoker {

namespace {

using Item = PersistentTree::Item;
using KeyHead = PersistentTree::KeyHead;
using Probe = PersistentTree::Probe;

constexpr size_t MAX_SLOTS = 32;
//! Well under half, so that a node which has just been split or merged is far from either.
constexpr size_t MIN_SLOTS = MAX_SLOTS / 4;
constexpr size_t CACHE_LINE_BYTES = 64;

struct Slot {
    //! An entry in a leaf, else a child.
    boost::intrusive_ptr<Item> item;
    //! The least entry under `item`, which keeps it alive. So no key is ever copied.
    const Item *first;
    //! The bytes of that entry's head that follow the node's prefix.
    uint64_t hint = 0;
};

} // namespace

struct PersistentTree::Node final : Item {
    //! Zero in a leaf.
    uint8_t level = 0;
    //! What the heads of all the slots begin with.
    uint8_t prefix_size = 0;
    std::array<uint8_t, sizeof(KeyHead) - sizeof(Slot::hint)> prefix{};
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

//! Lets the misses on a node's cache lines overlap.
void Prefetch(const Item *node) {
    for (size_t offset = 0; offset < sizeof(Node); offset += CACHE_LINE_BYTES) {
        __builtin_prefetch(reinterpret_cast<const char *>(node) + offset);
    }
}

uint64_t HintOf(const Node &node, const KeyHead &head) {
    return boost::endian::load_big_u64(head.data() + node.prefix_size);
}

int ComparePrefix(const Node &node, const KeyHead &head) {
    return std::memcmp(node.prefix.data(), head.data(), node.prefix_size);
}

//! Chooses the node's prefix and hints anew.
void HintAll(Node &node, const Probe &probe) {
    if (!probe.head_of) {
        return;
    }
    boost::container::static_vector<KeyHead, MAX_SLOTS + 1> heads;
    for (const auto &slot : node.slots) {
        heads.push_back(probe.head_of(*slot.first));
    }
    std::copy_n(heads.front().begin(), node.prefix.size(), node.prefix.begin());
    node.prefix_size = static_cast<uint8_t>(std::ranges::mismatch(node.prefix, heads.back()).in1 - node.prefix.begin());
    for (size_t position = 0; position < heads.size(); position++) {
        node.slots[position].hint = HintOf(node, heads[position]);
    }
}

//! For a slot whose first entry is new.
void Hint(Node &node, Slot &slot, const Probe &probe) {
    const auto head = probe.head_of ? probe.head_of(*slot.first) : KeyHead();
    if (ComparePrefix(node, head) == 0) {
        slot.hint = HintOf(node, head);
    } else {
        HintAll(node, probe);
    }
}

//! The node, copied first if anything else refers to it.
Node &Own(boost::intrusive_ptr<Item> &node) {
    Prefetch(node.get());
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
struct Place {
    size_t position;
    //! Of that slot's first entry, against the key.
    int order;
};

Place Locate(const Node &node, const Probe &probe) {
    if (const auto order = ComparePrefix(node, probe.head)) {
        return {order < 0 ? node.slots.size() - 1 : 0, order};
    }
    const auto hint = HintOf(node, probe.head);
    Place place{0, 1};
    // std::partition_point would not say how the slot compared.
    for (size_t low = 0, high = node.slots.size(); low < high && place.order != 0;) {
        const auto middle = (low + high) / 2;
        const auto &slot = node.slots[middle];
        const auto order = slot.hint < hint ? -1 : slot.hint > hint ? 1 : probe.compare(*slot.first, probe.key);
        if (order <= 0) {
            place = {middle, order};
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return place;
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
void Repair(Node &parent, size_t position, const Probe &probe) {
    auto slot = parent.slots.begin() + static_cast<ptrdiff_t>(position);
    auto &child = static_cast<Node &>(*slot->item);
    if (std::exchange(slot->first, child.slots.front().first) != child.slots.front().first) {
        Hint(parent, *slot, probe);
    }
    if (child.slots.size() > MAX_SLOTS) {
        boost::intrusive_ptr<Node> right = new Node;
        right->level = child.level;
        // Rising keys, such as ids, would leave every node half empty.
        const bool is_rising = probe.compare(*child.slots.back().first, probe.key) <= 0;
        Shift(child, *right, is_rising ? child.slots.size() - MIN_SLOTS : MAX_SLOTS / 2);
        HintAll(child, probe);
        HintAll(*right, probe);
        Hint(parent, *parent.slots.insert(slot + 1, SlotOf(std::move(right))), probe);
    } else if (child.slots.size() < MIN_SLOTS) {
        slot -= position > 0 ? 1 : 0;
        auto &left = Own(slot[0].item);
        auto &right = Own(slot[1].item);
        const auto total = left.slots.size() + right.slots.size();
        Shift(left, right, total <= MAX_SLOTS ? total : total / 2);
        HintAll(left, probe);
        if (right.slots.empty()) {
            parent.slots.erase(slot + 1);
        } else {
            HintAll(right, probe);
            slot[1].first = right.slots.front().first;
            Hint(parent, slot[1], probe);
        }
    }
}

//! Sets the probe's entry under `node`, or erases it if `entry` is null. Returns the change in size.
int Change(Node &node, const Probe &probe, boost::intrusive_ptr<Item> &entry) {
    const auto [position, order] = Locate(node, probe);
    const auto slot = node.slots.begin() + static_cast<ptrdiff_t>(position);
    if (node.level > 0) {
        const auto growth = Change(Own(slot->item), probe, entry);
        Repair(node, position, probe);
        return growth;
    }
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
    Hint(node, *node.slots.insert(order < 0 ? slot + 1 : slot, Slot{entry, entry.get()}), probe);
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
            parts.push_back({root, AsNode(*root).level + 1U});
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

const Item *PersistentTree::Find(const Probe &probe) const {
    if (!root) {
        return nullptr;
    }
    const auto *node = &AsNode(*root);
    while (node->level > 0) {
        node = &AsNode(*node->slots[Locate(*node, probe).position].item);
        Prefetch(node);
    }
    const auto [position, order] = Locate(*node, probe);
    return order == 0 ? node->slots[position].first : nullptr;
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

PersistentTree::Cursor PersistentTree::LowerBound(const Probe &probe) const {
    Cursor cursor;
    for (const Item *item = root.get(); item && !cursor.entry;) {
        Prefetch(item);
        const auto &node = AsNode(*item);
        const auto position = Locate(node, probe).position;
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

void PersistentTree::Set(const Probe &probe, boost::intrusive_ptr<Item> entry) {
    if (!root) {
        boost::intrusive_ptr<Node> leaf = new Node;
        leaf->slots.push_back({entry, entry.get()});
        HintAll(*leaf, probe);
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
        HintAll(*parent, probe);
        Repair(*parent, 0, probe);
        root = std::move(parent);
    }
}

void PersistentTree::Erase(const Probe &probe) {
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
