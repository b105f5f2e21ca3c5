#pragma once

#include "executor/host/compat/kept_files.hpp"

#include <map>
#include <set>
#include <span>

namespace stoker {

class BlockCache;

//! Drops the copies of files that their lake has deleted from its store, in whichever process and whenever. A cleanup
//! is no commit, so it compares the caches with what each attached lake still keeps. It makes no request to a store.
//! One thread uses it at a time.
class DeletedFiles {
public:
    //! While no lake loses a file, it costs one count in each lake. A lake that cannot be read is logged.
    void Sweep(Connections &connections, std::span<const std::shared_ptr<BlockCache>> caches,
               const std::stop_token &stop);

private:
    //! What a sweep depends on. While it stays equal, another would do nothing.
    struct Inputs {
        //! By attachment.
        std::map<uint64_t, KeptFileCount> lakes;
        //! Their directories.
        std::set<std::string> caches;

        bool operator==(const Inputs &) const = default;
    };

    Inputs swept;
};

} // namespace stoker
