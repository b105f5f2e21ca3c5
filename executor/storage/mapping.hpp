#pragma once

#include "executor/storage/budget.hpp"
#include "executor/storage/disk_file.hpp"

namespace stoker {

//! The start of a file in memory, under the process's budget of mappings. It keeps the file's lock, and needs no
//! descriptor. Throws OverBudget, or std::system_error.
class Mapping {
public:
    Mapping(const DiskFile &file, uint64_t size_bytes, bool is_writable, Allowance &mappings);
    Mapping(Mapping &&other) noexcept : share(std::move(other.share)), bytes(std::exchange(other.bytes, {})) {}
    Mapping &operator=(Mapping &&) = delete;
    ~Mapping();

    [[nodiscard]] std::span<std::byte> Bytes() const { return bytes; }
    //! The bytes may move.
    void Resize(uint64_t size_bytes);

private:
    BudgetShare share;
    std::span<std::byte> bytes;
};

} // namespace stoker
