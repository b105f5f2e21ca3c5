#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stoker {

struct LakeCommitInProgress;

//! Whether a delete file names one of these rows of its data file. True if it cannot be read.
bool MayDeleteAnyOf(const LakeCommitInProgress &commit, int64_t delete_file_id, const std::vector<int64_t> &positions);

//! The full paths of a file that DuckLake wrote, and of the one that the commit now names in its place.
struct ReplacedFile {
    std::string original;
    std::string replacement;
};

//! DuckLake dates the rows of a repeated delete inside the file, by the snapshot id that it hopes to get. After a lost
//! race, time travel would show the delete too soon and the change feed would miss it. This writes such files of the
//! commit again, with the id that it got, and adds each to `replaced`.
void CorrectDeleteDates(const LakeCommitInProgress &commit, std::vector<ReplacedFile> &replaced);

} // namespace stoker
