#include "executor/storage/mapping.hpp"

#include <fmt/format.h>

#include <sys/mman.h>

namespace stoker {
namespace {

std::span<std::byte> Checked(void *start, uint64_t size_bytes) {
    if (start == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot map a file");
    }
    // Probes are random, so page walks are most of their cost. File systems without huge pages ignore this.
    madvise(start, size_bytes, MADV_HUGEPAGE);
    return {static_cast<std::byte *>(start), size_bytes};
}

} // namespace

Mapping::Mapping(const DiskFile &file, uint64_t size_bytes, bool is_writable, Allowance &mappings) {
    auto taken = mappings.TryTake();
    if (!taken) {
        throw OverBudget(fmt::format("the process has mapped its limit of {} files", mappings.Limit()));
    }
    share = std::move(*taken);
    const int access = is_writable ? PROT_READ | PROT_WRITE : PROT_READ;
    bytes = Checked(mmap(nullptr, size_bytes, access, MAP_SHARED, file.Descriptor(), 0), size_bytes);
}

Mapping::~Mapping() {
    if (!bytes.empty()) {
        munmap(bytes.data(), bytes.size());
    }
}

void Mapping::Resize(uint64_t size_bytes) {
    bytes = Checked(mremap(bytes.data(), bytes.size(), size_bytes, MREMAP_MAYMOVE), size_bytes);
}

} // namespace stoker
