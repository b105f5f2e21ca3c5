#include "executor/lookup/row_layout.hpp"

#include <cstring>
#include <unordered_map>

namespace stoker {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::ListVector;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::Vector;
using Slot = RowLayout::Slot;

//! Below this, copying a value again costs less than finding its first copy.
constexpr size_t MIN_SHARED_BYTES = 256;

struct StoredList {
    //! From this struct to the elements.
    uint64_t distance;
    uint64_t length;
};

//! A string_t that is not inlined, with a distance in place of its pointer.
struct StoredText {
    uint32_t length;
    uint32_t prefix;
    uint64_t distance;
};

static_assert(sizeof(StoredText) == sizeof(string_t));

Slot PlaceSlot(const duckdb::LogicalType &type, size_t offset) {
    Slot slot{.offset = offset, .width = 1, .type = type.InternalType()};
    switch (type.InternalType()) {
    case PhysicalType::STRUCT:
        for (const auto &[name, field] : duckdb::StructType::GetChildTypes(type)) {
            slot.width += slot.children.emplace_back(PlaceSlot(field, offset + slot.width)).width;
        }
        break;
    case PhysicalType::LIST:
        slot.children.push_back(PlaceSlot(duckdb::ListType::GetChildType(type), 0));
        slot.width += sizeof(StoredList);
        break;
    case PhysicalType::ARRAY:
        throw duckdb::NotImplementedException("a lookup file cannot hold the type %s", type.ToString());
    default:
        slot.width += duckdb::GetTypeIdSize(type.InternalType());
    }
    return slot;
}

//! Calls `visit` with a value of as many bytes as the slot's, so that each copy has a constant size.
template <class Visit>
void WithFixedSize(const Slot &slot, Visit visit) {
    switch (slot.width - 1) {
    case 1:
        return visit(uint8_t{});
    case 2:
        return visit(uint16_t{});
    case 4:
        return visit(uint32_t{});
    case 8:
        return visit(uint64_t{});
    default:
        return visit(duckdb::uhugeint_t{});
    }
}

size_t OverflowBytesOf(const Slot &slot, Vector &vector, idx_t first, idx_t count) {
    size_t size_bytes = 0;
    const auto &validity = FlatVector::Validity(vector);
    if (slot.type == PhysicalType::STRUCT) {
        for (size_t i = 0; i < slot.children.size(); i++) {
            size_bytes += OverflowBytesOf(slot.children[i], *duckdb::StructVector::GetEntries(vector)[i], first, count);
        }
    } else if (slot.type == PhysicalType::LIST) {
        const auto &element = slot.children.front();
        const auto *lists = FlatVector::GetData<duckdb::list_entry_t>(vector);
        for (idx_t i = first; i < first + count; i++) {
            if (validity.RowIsValid(i)) {
                size_bytes += lists[i].length * element.width +
                              OverflowBytesOf(element, ListVector::GetEntry(vector), lists[i].offset, lists[i].length);
            }
        }
    } else if (slot.type == PhysicalType::VARCHAR) {
        const auto *texts = FlatVector::GetData<string_t>(vector);
        for (idx_t i = first; i < first + count; i++) {
            size_bytes += validity.RowIsValid(i) && !texts[i].IsInlined() ? texts[i].GetSize() : 0;
        }
    }
    return size_bytes;
}

//! Writes `count` values of a flat vector, from `first` on, to rows that are `stride` apart.
void WriteValues(const Slot &slot, Vector &vector, idx_t first, idx_t count, uint8_t *rows, size_t stride,
                 uint8_t *&overflow) {
    const auto &validity = FlatVector::Validity(vector);
    const auto for_each_valid = [&](auto write) {
        auto *target = rows + slot.offset;
        for (idx_t i = first; i < first + count; i++, target += stride) {
            if (validity.RowIsValid(i)) {
                *target = 1;
                write(i, target + 1);
            }
        }
    };
    switch (vector.GetType().InternalType()) {
    case PhysicalType::STRUCT:
        for_each_valid([](idx_t, uint8_t *) {});
        for (size_t i = 0; i < slot.children.size(); i++) {
            WriteValues(slot.children[i], *duckdb::StructVector::GetEntries(vector)[i], first, count, rows, stride,
                        overflow);
        }
        return;
    case PhysicalType::LIST:
        return for_each_valid([&](idx_t i, uint8_t *target) {
            const auto list = FlatVector::GetData<duckdb::list_entry_t>(vector)[i];
            const auto &element = slot.children.front();
            auto *elements = std::exchange(overflow, overflow + list.length * element.width);
            WriteValues(element, ListVector::GetEntry(vector), list.offset, list.length, elements, element.width,
                        overflow);
            duckdb::Store(StoredList{static_cast<uint64_t>(elements - target), list.length}, target);
        });
    case PhysicalType::VARCHAR:
        return for_each_valid([&, texts = FlatVector::GetData<string_t>(vector)](idx_t i, uint8_t *target) {
            duckdb::Store(texts[i], target);
            if (!texts[i].IsInlined()) {
                duckdb::Store(static_cast<uint64_t>(overflow - target), target + offsetof(StoredText, distance));
                overflow =
                    std::copy_n(reinterpret_cast<const uint8_t *>(texts[i].GetData()), texts[i].GetSize(), overflow);
            }
        });
    default:
        WithFixedSize(slot, [&]<class Bytes>(Bytes) {
            const auto *values = FlatVector::GetData(vector);
            for_each_valid(
                [&](idx_t i, uint8_t *target) { std::memcpy(target, values + i * sizeof(Bytes), sizeof(Bytes)); });
        });
    }
}

void FlattenDeeply(Vector &vector, idx_t count) {
    vector.Flatten(count);
    if (vector.GetType().InternalType() == PhysicalType::LIST) {
        FlattenDeeply(ListVector::GetEntry(vector), ListVector::GetListSize(vector));
    } else if (vector.GetType().InternalType() == PhysicalType::STRUCT) {
        for (auto &field : duckdb::StructVector::GetEntries(vector)) {
            FlattenDeeply(*field, count);
        }
    }
}

//! The row itself has been verified.
bool IsOverflowSound(const Slot &slot, RowPointer row, const RowLayout::Verify &verify) {
    const auto *value = row + slot.offset + 1;
    if (slot.type == PhysicalType::VARCHAR) {
        const auto text = duckdb::Load<StoredText>(value);
        return text.length <= string_t::INLINE_LENGTH || verify(value + text.distance, text.length);
    }
    if (slot.type == PhysicalType::LIST) {
        const auto list = duckdb::Load<StoredList>(value);
        const auto &element = slot.children.front();
        bool is_sound = verify(value + list.distance, list.length * element.width);
        for (uint64_t i = 0; is_sound && i < list.length; i++) {
            is_sound = IsOverflowSound(element, value + list.distance + i * element.width, verify);
        }
        return is_sound;
    }
    return std::ranges::all_of(slot.children, [&](const Slot &field) { return IsOverflowSound(field, row, verify); });
}

void ReadValues(const Slot &slot, std::span<const RowPointer> rows, Vector &result);

void ReadLists(const Slot &slot, std::span<const RowPointer> rows, Vector &result) {
    const auto &element = slot.children.front();
    std::vector<RowPointer> elements;
    std::unordered_map<RowPointer, size_t> first_copies;
    auto *target = FlatVector::GetData<duckdb::list_entry_t>(result);
    for (size_t i = 0; i < rows.size(); i++) {
        const auto *value = rows[i] + slot.offset + 1;
        const auto list = duckdb::Load<StoredList>(value);
        if (list.length * element.width >= MIN_SHARED_BYTES) {
            if (const auto [copy, is_first] = first_copies.try_emplace(value, i); !is_first) {
                target[i] = target[copy->second];
                continue;
            }
        }
        target[i] = {elements.size(), list.length};
        for (uint64_t j = 0; j < list.length; j++) {
            elements.push_back(value + list.distance + j * element.width);
        }
    }
    ListVector::Reserve(result, elements.size());
    ReadValues(element, elements, ListVector::GetEntry(result));
    ListVector::SetListSize(result, elements.size());
}

void ReadTexts(const Slot &slot, std::span<const RowPointer> rows, Vector &result) {
    std::unordered_map<RowPointer, size_t> first_copies;
    auto *target = FlatVector::GetData<string_t>(result);
    for (size_t i = 0; i < rows.size(); i++) {
        const auto *value = rows[i] + slot.offset + 1;
        target[i] = duckdb::Load<string_t>(value);
        if (target[i].IsInlined()) {
            continue;
        }
        const auto text = duckdb::Load<StoredText>(value);
        const auto first = text.length >= MIN_SHARED_BYTES ? first_copies.try_emplace(value, i).first->second : i;
        target[i] = first != i ? target[first]
                               : duckdb::StringVector::AddStringOrBlob(
                                     result, {reinterpret_cast<const char *>(value + text.distance), text.length});
    }
}

//! Built a word at a time, since a branch on each row's NULL would be unpredictable in a left join.
void ReadValidity(const Slot &slot, std::span<const RowPointer> rows, Vector &result) {
    constexpr size_t BITS = duckdb::ValidityMask::BITS_PER_VALUE;
    auto &validity = FlatVector::Validity(result);
    for (size_t begin = 0; begin < rows.size(); begin += BITS) {
        duckdb::validity_t nulls = 0;
        for (size_t i = begin; i < std::min(begin + BITS, rows.size()); i++) {
            nulls |= duckdb::validity_t{rows[i][slot.offset] ^ 1U} << (i - begin);
        }
        if (nulls != 0) {
            validity.EnsureWritable();
            validity.GetData()[begin / BITS] = ~nulls;
        }
    }
}

// A NULL is all zeros, which is a sound value of every type, so it is copied like any other.
void ReadValues(const Slot &slot, std::span<const RowPointer> rows, Vector &result) {
    const auto offset = slot.offset + 1;
    switch (result.GetType().InternalType()) {
    case PhysicalType::STRUCT:
        for (size_t i = 0; i < slot.children.size(); i++) {
            ReadValues(slot.children[i], rows, *duckdb::StructVector::GetEntries(result)[i]);
        }
        break;
    case PhysicalType::LIST:
        ReadLists(slot, rows, result);
        break;
    case PhysicalType::VARCHAR:
        ReadTexts(slot, rows, result);
        break;
    default:
        WithFixedSize(slot, [&]<class Bytes>(Bytes) {
            auto *target = FlatVector::GetData(result);
            for (const auto *row : rows) {
                std::memcpy(target, row + offset, sizeof(Bytes));
                target += sizeof(Bytes);
            }
        });
    }
    ReadValidity(slot, rows, result);
}

} // namespace

RowLayout::RowLayout(const duckdb::vector<duckdb::LogicalType> &types) {
    for (const auto &type : types) {
        row.width += row.children.emplace_back(PlaceSlot(type, row.width)).width;
    }
    null_row.resize(row.width);
}

size_t RowLayout::OverflowBytes(duckdb::DataChunk &chunk) const {
    size_t size_bytes = 0;
    for (size_t column = 0; column < row.children.size(); column++) {
        FlattenDeeply(chunk.data[column], chunk.size());
        size_bytes += OverflowBytesOf(row.children[column], chunk.data[column], 0, chunk.size());
    }
    return size_bytes;
}

void RowLayout::Write(duckdb::DataChunk &chunk, uint8_t *rows, uint8_t *overflow) const {
    for (size_t column = 0; column < row.children.size(); column++) {
        WriteValues(row.children[column], chunk.data[column], 0, chunk.size(), rows, row.width, overflow);
    }
}

bool RowLayout::IsSound(RowPointer stored, const Verify &verify) const {
    return verify(stored, row.width) && IsOverflowSound(row, stored, verify);
}

void RowLayout::Read(std::span<const RowPointer> rows, size_t column, Vector &result) const {
    ReadValues(row.children[column], rows, result);
}

} // namespace stoker
