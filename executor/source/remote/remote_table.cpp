#include "executor/source/remote/remote_table.hpp"

#include <algorithm>

namespace stoker {

SnapshotId SnapshotAt(TimePoint time) {
    return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

void SetFiles(LakeTable &table, std::vector<LakeFile> files, std::optional<SnapshotId> snapshot, FileId &last_id) {
    const auto holder_of = [&](const LakeFile &file) -> auto & {
        return file.IsDeleteFile() ? table.delete_files : table.data_files;
    };
    const auto before = table;
    std::map<std::pair<std::string_view, std::string_view>, const LakeFile *> ended;
    for (const auto *known : {&before.data_files, &before.delete_files}) {
        for (const auto &[id, file] : *known) {
            ended[{file.path, file.tag}] = &file;
        }
    }
    // Iceberg keeps many deletion vectors in one file.
    std::ranges::sort(files, {}, &LakeFile::path);
    files.erase(std::ranges::unique(files, {}, &LakeFile::path).begin(), files.end());
    std::ranges::stable_sort(files, {}, &LakeFile::commit_time);
    const auto now = RealNow();
    for (auto &file : files) {
        if (ended.erase({file.path, file.tag}) == 0) {
            file.id = ++last_id;
            file.commit_time = snapshot ? now : std::min(file.commit_time, now);
            file.commit_snapshot = snapshot.value_or(SnapshotAt(file.commit_time));
            file.writer_group = "default";
            table.size_bytes += file.size_bytes;
            holder_of(file).Set(file.id, file);
        }
    }
    for (const auto &[name, file] : ended) {
        table.size_bytes -= file->size_bytes;
        holder_of(*file).Erase(file->id);
    }
}

} // namespace stoker
