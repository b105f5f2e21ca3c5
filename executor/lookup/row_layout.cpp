#include "executor/lookup/row_layout.hpp"

#include <cstring>

namespace stoker {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::ListVector;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::Vector;
using Slot = RowLayout::Slot;

struct StoredList {
    const uint8_t *elements;
    uint64_t length;
};

Slot PlaceSlot(const duckdb::LogicalType &type, size_t offset) {
    Slot slot{.offset = offset, .width = 1};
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

//! Writes `count` values of a flat vector, from `first` on, to rows that are `stride` apart.
void WriteValues(const Slot &slot, Vector &vector, idx_t first, idx_t count, uint8_t *rows, size_t stride,
                 const RowLayout::Allocate &allocate) {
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
                        allocate);
        }
        return;
    case PhysicalType::LIST:
        return for_each_valid([&](idx_t i, uint8_t *target) {
            const auto list = FlatVector::GetData<duckdb::list_entry_t>(vector)[i];
            const auto &element = slot.children.front();
            auto *elements = allocate(list.length * element.width);
            WriteValues(element, ListVector::GetEntry(vector), list.offset, list.length, elements, element.width,
                        allocate);
            duckdb::Store(StoredList{elements, list.length}, target);
        });
    case PhysicalType::VARCHAR:
        return for_each_valid([&, texts = FlatVector::GetData<string_t>(vector)](idx_t i, uint8_t *target) {
            auto text = texts[i];
            if (!text.IsInlined()) {
                text.SetPointer(
                    static_cast<char *>(std::memcpy(allocate(text.GetSize()), text.GetData(), text.GetSize())));
            }
            duckdb::Store(text, target);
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

void ReadValues(const Slot &slot, std::span<const RowPointer> rows, Vector &result);

void ReadLists(const Slot &slot, std::span<const RowPointer> rows, Vector &result) {
    const auto &element = slot.children.front();
    std::vector<RowPointer> elements;
    for (size_t i = 0; i < rows.size(); i++) {
        const auto list = duckdb::Load<StoredList>(rows[i] + slot.offset + 1);
        FlatVector::GetData<duckdb::list_entry_t>(result)[i] = {elements.size(), list.length};
        for (uint64_t j = 0; j < list.length; j++) {
            elements.push_back(list.elements + j * element.width);
        }
    }
    ListVector::Reserve(result, elements.size());
    ReadValues(element, elements, ListVector::GetEntry(result));
    ListVector::SetListSize(result, elements.size());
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
    case PhysicalType::VARCHAR: {
        auto *target = FlatVector::GetData<string_t>(result);
        for (const auto *row : rows) {
            const auto text = duckdb::Load<string_t>(row + offset);
            *target++ = text.IsInlined() ? text : duckdb::StringVector::AddStringOrBlob(result, text);
        }
        break;
    }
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

void RowLayout::Write(duckdb::DataChunk &chunk, uint8_t *rows, const Allocate &allocate) const {
    for (size_t column = 0; column < row.children.size(); column++) {
        FlattenDeeply(chunk.data[column], chunk.size());
        WriteValues(row.children[column], chunk.data[column], 0, chunk.size(), rows, row.width, allocate);
    }
}

void RowLayout::Read(std::span<const RowPointer> rows, size_t column, Vector &result) const {
    ReadValues(row.children[column], rows, result);
}

} // namespace stoker
