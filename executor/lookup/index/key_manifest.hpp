#pragma once

#include "executor/lookup/index/row_order.hpp"

#include <unordered_map>
#include <unordered_set>

namespace stoker {

//! Keys that are ready for use, by the names of their data files. The runs may hold other files' keys too.
struct KnownKeys {
    std::unordered_map<std::string, std::shared_ptr<const FileKeys>> files;
    KeyIndex::Runs runs;
};

//! The file that says which runs in an index's folder hold the keys of which data files.
//!
//! It names no snapshot. A data file's name stands for its rows, so a manifest is never wrong, whichever process wrote
//! it and whatever has happened to the lake since: at worst it is of no use.
struct KeyManifest {
    struct File {
        std::string name;
        uint32_t row_count = 0;
        int64_t first_row_id = 0;
        std::string row_ids_name;
    };
    struct Run {
        std::string name;
        //! For each of the run's files, its place in the manifest or NO_FILE, and how many entries it has.
        std::vector<std::pair<uint32_t, uint64_t>> files;
    };

    //! `key` is any text that differs between two indexes whose entries do.
    static KeyManifest Of(std::string key, const KeyIndex &keys, RowOrder order);
    //! Nothing if there is none, or if it is damaged.
    static std::optional<KeyManifest> Read(const Space &space);

    //! Replaces the one in the space's folder, unless that is the same or there is no room.
    void Write(const Space &space) const;
    //! Maps and verifies the keys of those files that are wanted. A file with a damaged or missing part is left out.
    [[nodiscard]] KnownKeys Open(const std::unordered_set<std::string_view> &wanted, const Space &space,
                                 const CheckStop &check_stop) const;
    //! The files in the folder that a new process would need for these keys.
    static std::vector<std::string> NeededNames(const KeyIndex &keys);

    std::string key;
    std::vector<File> files;
    std::vector<Run> runs;
    RowOrder order;
};

} // namespace stoker
