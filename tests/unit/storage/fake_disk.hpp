#pragma once

#include "executor/storage/budget.hpp"
#include "tests/support/temporary_directory.hpp"

#include <sys/stat.h>

namespace stoker::testing {

//! A directory that passes for a disk of 10 MiB, with a budget of its own.
struct FakeDisk {
    static constexpr uint64_t TOTAL_BYTES = 10 << 20;

    [[nodiscard]] uint64_t FreeBytes() const {
        uint64_t used_bytes = others_bytes;
        for (const auto &entry : std::filesystem::recursive_directory_iterator(temporary.Path())) {
            struct stat status{};
            used_bytes +=
                stat(entry.path().c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_blocks * S_BLKSIZE : 0;
        }
        return TOTAL_BYTES - std::min(TOTAL_BYTES, used_bytes);
    }

    TemporaryDirectory temporary;
    //! What other programs have written.
    uint64_t others_bytes = 0;
    ProcessBudget budget{Allowance(8), Allowance(8), Allowance(0),
                         DiskBudget([this](const auto &) { return DiskSpace{1, TOTAL_BYTES, FreeBytes()}; })};
};

} // namespace stoker::testing
