#include "catalog/names/names_snapshot.hpp"

#include "common/sql_error.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <limits>

namespace stoker {

namespace {

using Item = PersistentTree::Item;
using KeyHead = PersistentTree::KeyHead;

constexpr TableId LEAST_ID = std::numeric_limits<TableId>::min();

struct Entry final : Item {
    explicit Entry(LakeName name) : name(std::move(name)) {}
    LakeName name;
};

const LakeName *NameOf(const Item *entry) {
    return entry ? &static_cast<const Entry *>(entry)->name : nullptr;
}

int Fold(unsigned char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

//! Folds as it goes, so that no folded copy of a name is stored.
int CompareFolded(std::string_view left, std::string_view right) {
    const auto common = std::min(left.size(), right.size());
    for (size_t index = 0; index < common; index++) {
        if (left[index] != right[index] && Fold(left[index]) != Fold(right[index])) {
            return Fold(left[index]) - Fold(right[index]);
        }
    }
    return (left.size() > common) - (right.size() > common);
}

bool StartsWith(std::string_view text, std::string_view prefix) {
    return CompareFolded(text.substr(0, prefix.size()), prefix) == 0;
}

int CompareId(const Item &entry, const void *key) {
    const auto id = *static_cast<const TableId *>(key);
    return (NameOf(&entry)->id > id) - (NameOf(&entry)->id < id);
}

//! The id keeps names apart that differ only in case, or that trade places within one commit.
struct NameKey {
    std::string_view schema;
    std::string_view name;
    TableId id = LEAST_ID;
};

int CompareName(const Item &entry, const void *probe) {
    const auto &key = *static_cast<const NameKey *>(probe);
    if (const auto order = CompareFolded(NameOf(&entry)->schema, key.schema)) {
        return order;
    }
    if (const auto order = CompareFolded(NameOf(&entry)->name, key.name)) {
        return order;
    }
    return CompareId(entry, &key.id);
}

NameKey KeyOf(const LakeName &name) {
    return {name.schema, name.name, name.id};
}

KeyHead HeadOf(const NameKey &key) {
    KeyHead head{};
    size_t size = 0;
    for (const auto part : {key.schema, key.name}) {
        for (const auto letter : part.substr(0, head.size() - std::min(size, head.size()))) {
            // A zero ends a part, so one inside it must sort higher, and nothing after it can be trusted.
            head[size++] = static_cast<uint8_t>(std::max(Fold(letter), 1));
            if (letter == 0) {
                return head;
            }
        }
        size++;
    }
    return head;
}

KeyHead HeadOf(TableId id) {
    KeyHead head{};
    boost::endian::store_big_u64(head.data(), static_cast<uint64_t>(id) - static_cast<uint64_t>(LEAST_ID));
    return head;
}

PersistentTree::Probe ProbeFor(const NameKey &key) {
    return {&key, CompareName, [](const Item &entry) { return HeadOf(KeyOf(*NameOf(&entry))); }, HeadOf(key)};
}

PersistentTree::Probe ProbeFor(const TableId &id) {
    return {&id, CompareId, [](const Item &entry) { return HeadOf(NameOf(&entry)->id); }, HeadOf(id)};
}

} // namespace

const LakeName *NamesSnapshot::FindById(TableId id) const {
    return NameOf(by_id.Find(ProbeFor(id)));
}

const LakeName *NamesSnapshot::Find(std::string_view schema, std::string_view name) const {
    const auto matches = [&](const LakeName *entry) {
        return entry && CompareFolded(entry->schema, schema) == 0 && CompareFolded(entry->name, name) == 0;
    };
    auto cursor = by_name.LowerBound(ProbeFor({schema, name}));
    const auto *found = NameOf(cursor.Entry());
    if (!matches(found)) {
        return nullptr;
    }
    cursor.Advance();
    if (const auto *twin = NameOf(cursor.Entry()); matches(twin)) {
        throw SqlError(
            R"(the lake has both "{}.{}" and "{}.{}", which differ only in case. Rename or drop one of them)",
            found->schema, found->name, twin->schema, twin->name);
    }
    return found;
}

void NamesSnapshot::Scan(const NameRange &range, const Visitor &visit) const {
    auto cursor = by_name.LowerBound(ProbeFor({range.schema_prefix, range.name_prefix}));
    while (const auto *entry = NameOf(cursor.Entry())) {
        if (!StartsWith(entry->schema, range.schema_prefix) ||
            (range.whole_schema && entry->schema.size() != range.schema_prefix.size())) {
            return;
        }
        if (StartsWith(entry->name, range.name_prefix)) {
            visit(*entry);
            cursor.Advance();
        } else if (CompareFolded(entry->name, range.name_prefix) < 0) {
            cursor = by_name.LowerBound(ProbeFor({entry->schema, range.name_prefix}));
        } else {
            const auto next_schema = entry->schema + '\0';
            cursor = by_name.LowerBound(ProbeFor({next_schema, range.name_prefix}));
        }
    }
}

void NamesSnapshot::Put(LakeName name) {
    if (const auto *old_name = FindById(name.id)) {
        if (*old_name == name) {
            return;
        }
        by_name.Erase(ProbeFor(KeyOf(*old_name)));
    }
    const boost::intrusive_ptr<Entry> entry = new Entry(std::move(name));
    by_name.Set(ProbeFor(KeyOf(entry->name)), entry);
    by_id.Set(ProbeFor(entry->name.id), entry);
}

void NamesSnapshot::Remove(TableId id) {
    if (const auto *name = FindById(id)) {
        by_name.Erase(ProbeFor(KeyOf(*name)));
        by_id.Erase(ProbeFor(id));
    }
}

void Diff(const NamesSnapshot &before, const NamesSnapshot &after,
          const std::function<void(const LakeName *old_name, const LakeName *new_name)> &visit) {
    PersistentTree::Diff(
        before.by_id, after.by_id,
        [](const Item &left, const Item &right) { return CompareId(left, &NameOf(&right)->id); },
        [&](const Item *old_entry, const Item *new_entry) {
            if (!old_entry || !new_entry || *NameOf(old_entry) != *NameOf(new_entry)) {
                visit(NameOf(old_entry), NameOf(new_entry));
            }
        });
}

} // namespace stoker
