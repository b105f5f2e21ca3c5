#pragma once

namespace stoker {

//! What new blocks may push out, beside replaced files, and how long they stay.
enum class Admission {
    //! For a query. They are on probation, where they mostly push out each other, until a second query reads them.
    PROBATION,
    //! For warm-up. They push out whatever is coldest, and are protected from scans.
    PROTECTED,
    //! For backfill. They push out nothing, and are protected from scans.
    FREE_SPACE
};

//! Why blocks were not stored.
enum class Refusal { NONE, NO_ROOM, NOT_OWNER, DISK_FAILED };

} // namespace stoker
