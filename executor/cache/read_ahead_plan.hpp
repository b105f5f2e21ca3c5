#pragma once

#include "executor/cache/parquet_layout.hpp"

#include <map>
#include <set>

namespace stoker {

//! Guesses which column chunks a scan will read next: the columns that it has been reading, in the row groups and files
//! that follow. Pure policy, and not thread-safe. Files are numbered in the order of the scan.
//!
//! A column may have two guesses unread for every five chunks of it that were read. So reading ahead gathers speed as
//! long as it is right, and a scan that skips row groups or stops early fetches at most 1.4 times its chunks.
class ReadAheadPlan {
public:
    //! How many chunks of one column may be guessed beyond the scan's position.
    static constexpr size_t MAX_LEAD = 32;

    static constexpr size_t GuessesAfter(size_t reads) { return reads * 2 / 5; }

    struct Guess {
        size_t file = 0;
        ByteRange bytes;

        bool operator==(const Guess &) const = default;
    };

    //! These two return what to fetch now, soonest needed first, with neighbouring chunks merged.
    std::vector<Guess> AddFile(size_t file, ParquetLayout layout);
    std::vector<Guess> OnRead(size_t file, ByteRange bytes);
    void RemoveFile(size_t file);

private:
    //! A file, and a row group in it.
    using Position = std::pair<size_t, size_t>;

    struct File {
        ParquetLayout layout;
        BlockSet read_chunks;
        //! For each column, the first row group that is neither read nor guessed.
        std::vector<size_t> next_row_group;
    };

    struct Column {
        size_t chunks_read = 0;
        std::set<Position> unread_guesses;
        //! Guesses in files that were closed without reading them.
        size_t wrong_guesses = 0;
    };

    std::vector<Guess> Advance();

    std::map<size_t, File> files;
    //! Only those that have been read.
    std::map<size_t, Column> columns;
    Position latest;
};

} // namespace stoker
