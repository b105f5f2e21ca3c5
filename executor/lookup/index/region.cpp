#include "executor/lookup/index/region.hpp"

#include <boost/scope/unique_fd.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

namespace stoker {

Region Region::InMemory(size_t size_bytes, Reservation reservation) {
    void *bytes = std::calloc(std::max<size_t>(size_bytes, 1), 1);
    if (!bytes) {
        throw std::bad_alloc();
    }
    return {{bytes, [reservation = std::move(reservation)](void *freed) { std::free(freed); }}, size_bytes};
}

Region Region::OnDisk(const std::filesystem::path &directory, size_t size_bytes,
                      std::vector<Reservation> reservations) {
    const auto fail = [&](int code) {
        throw std::system_error(code, std::generic_category(), "cannot write a lookup file in " + directory.string());
    };
    // If this fails, so does the next step, with the better reason.
    std::error_code ignored;
    std::filesystem::create_directories(directory, ignored);
    auto name = (directory / "lookup-XXXXXX").string();
    const boost::scope::unique_fd file(mkostemp(name.data(), O_CLOEXEC));
    if (!file || unlink(name.c_str()) != 0) {
        fail(errno);
    }
    // Without this, a full disk would be a SIGBUS in a later write.
    if (const int code = posix_fallocate(file.get(), 0, static_cast<off_t>(size_bytes))) {
        fail(code);
    }
    void *bytes = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (bytes == MAP_FAILED) {
        fail(errno);
    }
    // Probes are random, so page walks are most of their cost. File systems without huge pages ignore this.
    madvise(bytes, size_bytes, MADV_HUGEPAGE);
    return {{bytes, [size_bytes, held = std::move(reservations)](void *mapped) { munmap(mapped, size_bytes); }},
            size_bytes};
}

} // namespace stoker
