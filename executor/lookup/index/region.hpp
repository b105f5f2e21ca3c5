#pragma once

#include "executor/lookup/index/budget.hpp"

#include <cstddef>
#include <functional>
#include <memory>

namespace stoker {

class SealedFile;

//! Bytes that never move, in memory or in a mapped file. The last copy frees them, and then their reservation.
class Region {
public:
    Region() = default;
    Region(std::shared_ptr<void> bytes, size_t size_bytes) : bytes(std::move(bytes)), size_bytes(size_bytes) {}
    Region(std::shared_ptr<const SealedFile> sealed, Reservation reservation);

    //! They start as zeros.
    static Region InMemory(size_t size_bytes, Reservation reservation = {});
    //! What a file of that size counts for against a limit.
    static uint64_t DiskBytesFor(uint64_t size_bytes);

    template <class Element>
    [[nodiscard]] Element *As() const {
        return static_cast<Element *>(bytes.get());
    }
    [[nodiscard]] size_t Size() const { return size_bytes; }
    //! What it counts for against a limit.
    [[nodiscard]] uint64_t SpaceBytes() const { return file ? DiskBytesFor(size_bytes) : size_bytes; }
    //! Null for memory.
    [[nodiscard]] const SealedFile *File() const { return file; }
    //! False once its file has been written to or removed. The bytes must then not be touched.
    [[nodiscard]] bool IsUnchanged() const;

private:
    std::shared_ptr<void> bytes;
    size_t size_bytes = 0;
    const SealedFile *file = nullptr;
};

//! A Region in the making. Its bytes start as zeros.
class Draft {
public:
    using Allocate = std::function<Region(size_t size_bytes)>;

    //! One that moves to a larger region whenever it grows. `allocate` gives zeros.
    static std::unique_ptr<Draft> InMemory(size_t size_bytes, Allocate allocate);

    virtual ~Draft() = default;

    [[nodiscard]] virtual uint8_t *Bytes() const = 0;
    //! Keeps the bytes, but may move them. What is cut off must still be zeros.
    virtual void Resize(size_t size_bytes) = 0;
    //! The bytes stay where they are. It is the last call.
    virtual Region Finish() = 0;
};

} // namespace stoker
