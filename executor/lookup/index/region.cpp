#include "executor/lookup/index/region.hpp"

#include "executor/storage/sealed_file.hpp"

#include <cstdlib>
#include <cstring>

namespace stoker {
namespace {

class MemoryDraft final : public Draft {
public:
    MemoryDraft(size_t size_bytes, Allocate allocate)
        : allocate(std::move(allocate)), region(this->allocate(size_bytes)) {}

    [[nodiscard]] uint8_t *Bytes() const override { return region.As<uint8_t>(); }

    void Resize(size_t size_bytes) override {
        if (size_bytes > region.Size()) {
            auto grown = allocate(size_bytes);
            std::copy_n(Bytes(), region.Size(), grown.As<uint8_t>());
            region = std::move(grown);
        }
    }

    Region Finish() override { return std::move(region); }

private:
    const Allocate allocate;
    Region region;
};

} // namespace

Region::Region(std::shared_ptr<const SealedFile> sealed, Reservation reservation)
    : size_bytes(sealed->Bytes().size()), file(sealed.get()) {
    auto *first = const_cast<std::byte *>(file->Bytes().data());
    bytes = {std::make_shared<std::pair<Reservation, std::shared_ptr<const SealedFile>>>(std::move(reservation),
                                                                                         std::move(sealed)),
             first};
}

Region Region::InMemory(size_t size_bytes, Reservation reservation) {
    void *bytes = std::calloc(std::max<size_t>(size_bytes, 1), 1);
    if (!bytes) {
        throw std::bad_alloc();
    }
    return {{bytes, [reservation = std::move(reservation)](void *freed) { std::free(freed); }}, size_bytes};
}

uint64_t Region::DiskBytesFor(uint64_t size_bytes) {
    constexpr auto PAGE_BYTES = SealedFile::PAGE_BYTES;
    return (SealedFile::FileBytes(size_bytes) + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

bool Region::IsUnchanged() const {
    return !file || file->IsUnchanged();
}

std::unique_ptr<Draft> Draft::InMemory(size_t size_bytes, Allocate allocate) {
    return std::make_unique<MemoryDraft>(size_bytes, std::move(allocate));
}

} // namespace stoker
