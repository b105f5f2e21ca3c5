#include "executor/cache/parquet_layout.hpp"

#include <cstring>
#include <stdexcept>

namespace stoker {
namespace {

//! Field numbers from parquet.thrift.
constexpr uint64_t FILE_ROW_GROUPS = 4;
constexpr uint64_t ROW_GROUP_COLUMNS = 1;
constexpr uint64_t CHUNK_METADATA = 3;
constexpr uint64_t COLUMN_COMPRESSED_SIZE = 7;
constexpr uint64_t COLUMN_DATA_OFFSET = 9;
constexpr uint64_t COLUMN_DICTIONARY_OFFSET = 11;

struct Malformed : std::exception {};

//! Just enough of Thrift's compact protocol to pick some fields and skip the others. DuckDB does not export its own.
class ThriftReader {
public:
    enum Type : uint8_t { STOP, YES, NO, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT };

    explicit ThriftReader(std::span<const std::byte> bytes) : rest(bytes) {}

    //! `read(field, type)` returns false to have the field skipped.
    template <class Read>
    void ReadStruct(Read &&read, int depth = 0) {
        uint64_t field = 0;
        for (auto header = Byte(); header != STOP; header = Byte()) {
            field = header >> 4U != 0 ? field + (header >> 4U) : Integer();
            const auto type = static_cast<Type>(header & 15U);
            if (!read(field, type) && type != YES && type != NO) {
                Skip(type, depth + 1);
            }
        }
    }

    //! Calls `read` once for each element of the list of structs in field `wanted`.
    template <class Read>
    void ReadListField(uint64_t wanted, Read &&read) {
        ReadStruct([&](uint64_t field, Type type) {
            if (field != wanted || type != LIST) {
                return false;
            }
            for (auto count = ListHeader().first; count > 0; --count) {
                read();
            }
            return true;
        });
    }

    //! A negative one comes out huge.
    uint64_t Integer() {
        const auto zigzag = Varint();
        return (zigzag >> 1U) ^ -(zigzag & 1U);
    }

private:
    std::span<const std::byte> Take(uint64_t count) {
        if (count > rest.size()) {
            throw Malformed();
        }
        return std::exchange(rest, rest.subspan(count));
    }

    uint8_t Byte() { return std::to_integer<uint8_t>(Take(1)[0]); }

    uint64_t Varint() {
        uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const uint64_t byte = Byte();
            value |= (byte & 127U) << shift;
            if (byte < 128) {
                return value;
            }
        }
        throw Malformed();
    }

    std::pair<uint64_t, Type> ListHeader() {
        const uint64_t header = Byte();
        return {header >> 4U == 15 ? Varint() : header >> 4U, static_cast<Type>(header & 15U)};
    }

    void Skip(Type type, int depth) {
        constexpr int MAX_DEPTH = 32;
        if (depth > MAX_DEPTH || type == STOP || type == MAP || type > STRUCT) {
            throw Malformed();
        }
        if (type == STRUCT) {
            ReadStruct(SkipAll(), depth);
        } else if (type == LIST || type == SET) {
            for (auto [count, element] = ListHeader(); count > 0; --count) {
                Skip(element, depth + 1);
            }
        } else if (type == I16 || type == I32 || type == I64) {
            Varint();
        } else {
            Take(type == BINARY ? Varint() : type == DOUBLE ? sizeof(double) : 1);
        }
    }

    struct SkipAll {
        bool operator()(uint64_t, Type) const { return false; }
    };

    std::span<const std::byte> rest;
};

ByteRange ReadChunk(ThriftReader &reader) {
    uint64_t size_bytes = 0;
    uint64_t data_offset = 0;
    uint64_t dictionary_offset = 0;
    const auto read_metadata = [&](uint64_t field, ThriftReader::Type type) {
        auto *value = field == COLUMN_COMPRESSED_SIZE     ? &size_bytes
                      : field == COLUMN_DATA_OFFSET       ? &data_offset
                      : field == COLUMN_DICTIONARY_OFFSET ? &dictionary_offset
                                                          : nullptr;
        if (!value || type != ThriftReader::I64) {
            return false;
        }
        *value = reader.Integer();
        return true;
    };
    reader.ReadStruct([&](uint64_t field, ThriftReader::Type type) {
        const bool is_metadata = field == CHUNK_METADATA && type == ThriftReader::STRUCT;
        if (is_metadata) {
            reader.ReadStruct(read_metadata);
        }
        return is_metadata;
    });
    const auto begin = dictionary_offset != 0 ? dictionary_offset : data_offset;
    return {begin, begin + size_bytes};
}

} // namespace

std::optional<uint32_t> ParquetFooterLength(std::span<const std::byte, PARQUET_TRAILER_BYTES> trailer) {
    uint32_t length = 0;
    std::memcpy(&length, trailer.data(), sizeof(length));
    return std::memcmp(&trailer[sizeof(length)], "PAR1", 4) == 0 ? std::optional(length) : std::nullopt;
}

std::optional<ParquetLayout> ParseParquetLayout(std::span<const std::byte> footer) {
    ThriftReader reader(footer);
    ParquetLayout layout;
    const auto read_chunk = [&] {
        const auto chunk = ReadChunk(reader);
        if (chunk.Empty() || (!layout.chunks.empty() && chunk.begin < layout.chunks.back().end)) {
            throw Malformed();
        }
        layout.chunks.push_back(chunk);
    };
    const auto read_row_group = [&] {
        const auto earlier = layout.chunks.size();
        reader.ReadListField(ROW_GROUP_COLUMNS, read_chunk);
        if (earlier == 0) {
            layout.columns = layout.chunks.size();
        } else if (layout.chunks.size() != earlier + layout.columns) {
            throw Malformed();
        }
    };
    try {
        reader.ReadListField(FILE_ROW_GROUPS, read_row_group);
    } catch (const Malformed &) {
        return std::nullopt;
    }
    return layout.chunks.empty() ? std::nullopt : std::optional(std::move(layout));
}

} // namespace stoker
