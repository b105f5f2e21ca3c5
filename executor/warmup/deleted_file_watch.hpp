#pragma once

#include "executor/warmup/chore.hpp"
#include "executor/warmup/deleted_files.hpp"
#include "executor/warmup/warm_up_services.hpp"

namespace stoker {

//! Every few seconds, rids this process's caches of what nobody can read again: files that their lake has deleted, and
//! copies in another format. It reads no lake while the caches are empty.
class DeletedFileWatch {
public:
    explicit DeletedFileWatch(const WarmUpServices &services);

private:
    void Run(const std::stop_token &stop);

    const WarmUpServices services;
    Chore sweeping;
    // Only Run uses these, once it has begun.
    DeletedFiles deleted;
    bool has_run = false;
    Timer timer;
};

} // namespace stoker
