#pragma once

#include <string>

namespace stoker {

//! The locks that OTHER processes hold on a SQLite file that has no write-ahead log. SQLite has no call that shows
//! them, but its file format fixes the bytes that it locks. If the file cannot be opened, nobody seems to hold any.
class SqliteLocks {
public:
    explicit SqliteLocks(const std::string &path);

    [[nodiscard]] bool HasOtherReader() const;
    //! One that has written, and cannot commit while this process reads.
    [[nodiscard]] bool HasOtherWriter() const;

    //! Makes other processes' new readers wait, as a commit does. False if another process is in the way just now.
    //! This process must be reading the file, since SQLite takes and drops the same lock when it starts to.
    [[nodiscard]] bool HoldOffReaders() const;
    void AdmitReaders() const;

private:
    int file;
};

} // namespace stoker
