#include "executor/cache/hooks/query_files.hpp"

#include "executor/cache/hooks/memory_copy.hpp"
#include "executor/warmup/select_warmer.hpp"

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/main/client_context.hpp>

namespace stoker {

namespace {

constexpr size_t MAX_FILES_AHEAD = 32;

uint64_t FooterBytes(const duckdb::OpenFileInfo &file) {
    const auto found = file.extended_info->options.find("footer_size");
    return found == file.extended_info->options.end() ? 0 : found->second.GetValue<uint64_t>();
}

} // namespace

//! Opens a lake scan's files before the scan does, so that reading ahead carries on from one into the next.
class QueryFiles::Scan {
public:
    explicit Scan(duckdb::vector<duckdb::OpenFileInfo> files) : files(std::move(files)) {}

    std::shared_ptr<ServedFile> Open(duckdb::FileOpener &opener, size_t number) {
        const std::scoped_lock lock(mutex);
        auto early = opened_early.extract(number);
        auto file = early ? std::move(early.mapped()) : ServedFile::Open(opener, files[number]);
        if (!file || !file->WantsReadAhead()) {
            return file;
        }
        if (!early) {
            file->Join(read_ahead, number);
        }
        const auto lead = std::min(ReadAheadPlan::GuessesAfter(++cold_files), MAX_FILES_AHEAD);
        const auto end = std::min(files.size(), number + 1 + lead);
        for (next = std::max(next, number + 1); next < end && opened_early.size() < MAX_FILES_AHEAD; ++next) {
            if (auto later = ServedFile::Open(opener, files[next]); later && later->WantsReadAhead()) {
                later->Join(read_ahead, next, FooterBytes(files[next]));
                opened_early.emplace(next, std::move(later));
            }
        }
        return file;
    }

    const duckdb::vector<duckdb::OpenFileInfo> files;

private:
    const std::shared_ptr<ReadAhead> read_ahead = std::make_shared<ReadAhead>();
    std::mutex mutex;
    std::map<size_t, std::shared_ptr<ServedFile>> opened_early;
    size_t cold_files = 0;
    size_t next = 0;
};

QueryFiles &QueryFiles::Of(duckdb::ClientContext &context) {
    return *context.registered_state->GetOrCreate<QueryFiles>("stoker_query_files");
}

void QueryFiles::ExpectScan(duckdb::ClientContext &context, const duckdb::MultiFileList &list) {
    if (WarmingTargetOf(context)) {
        for (const auto &file : list.GetAllFiles()) {
            MemoryCopy(*context.db, file.path).Clear();
        }
    }
    if (list.GetTotalFileCount() < 2 || !NeedsCaching(*context.db, list.GetFirstFile().path)) {
        return;
    }
    auto files = list.GetAllFiles();
    // Inlined rows are listed as files too. A file that may not be read must fail the scan only when its turn comes.
    std::erase_if(files, [&](const duckdb::OpenFileInfo &file) {
        return !LakeKeyOf(file) || !NeedsCaching(*context.db, file.path) ||
               !context.db->config.CanAccessFile(file.path, duckdb::FileType::FILE_TYPE_REGULAR);
    });
    const auto scan = std::make_shared<Scan>(std::move(files));
    const std::scoped_lock lock(mutex);
    for (size_t number = 0; number < scan->files.size(); ++number) {
        entries[scan->files[number].path] = {{}, scan, number};
    }
}

std::shared_ptr<ServedFile> QueryFiles::Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file) {
    std::unique_lock lock(mutex);
    const auto found = entries.find(file.path);
    const auto entry = found == entries.end() ? Entry() : found->second;
    lock.unlock();

    // The same path may be read both as a lake's file and as plain Parquet.
    const auto lake_key = LakeKeyOf(file);
    if (auto open = entry.open.lock(); open && (lake_key ? open->Key() == *lake_key : !open->VersionTag().empty())) {
        return open;
    }
    const bool is_announced = entry.scan && lake_key;
    auto served = is_announced ? entry.scan->Open(opener, entry.number) : ServedFile::Open(opener, file);
    if (!served) {
        return nullptr;
    }
    if (!is_announced && served->WantsReadAhead()) {
        served->Join(std::make_shared<ReadAhead>(), 0);
    }
    lock.lock();
    entries[file.path].open = served;
    return served;
}

void QueryFiles::QueryEnd() {
    std::unique_lock lock(mutex);
    const auto ended = std::exchange(entries, {});
    lock.unlock();
}

} // namespace stoker
