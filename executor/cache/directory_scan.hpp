#pragma once

#include "executor/cache/block_file.hpp"
#include "executor/storage/copy_id.hpp"

namespace stoker {

//! The owner's look at what its directory holds. It goes in steps, so that no query waits for all of a large one.
//! Files that are damaged or of another format are removed. Throws std::system_error.
class DirectoryScan {
public:
    struct Found {
        CopyId id;
        FileShape shape;
        BlockSet present;
        std::chrono::nanoseconds last_use;
    };

    //! If no write is under way, it also frees the space of writes that a crash cut short.
    DirectoryScan(const std::filesystem::path &directory, bool is_quiet) : next(directory), is_quiet(is_quiet) {}

    //! Reads for a few milliseconds. Returns true when it has seen everything.
    bool Step();
    //! Least recently used first.
    std::vector<Found> TakeFiles();
    [[nodiscard]] uint64_t DamagedFiles() const { return damaged_files; }

private:
    std::filesystem::directory_iterator next;
    const bool is_quiet;
    std::vector<Found> files;
    uint64_t damaged_files = 0;
};

} // namespace stoker
