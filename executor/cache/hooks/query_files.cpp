#include "executor/cache/hooks/query_files.hpp"

#include "executor/cache/files/warming_target.hpp"
#include "executor/cache/hooks/scan_files.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/memory_copy.hpp"

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/main/attached_database.hpp>

namespace stoker {

QueryFiles &QueryFiles::Of(duckdb::ClientContext &context) {
    return *context.registered_state->GetOrCreate<QueryFiles>("stoker_query_files");
}

void QueryFiles::ExpectScan(duckdb::ClientContext &context, const duckdb::AttachedDatabase &attached,
                            const duckdb::MultiFileList &list) {
    auto files = list.GetAllFiles();
    if (WarmingTarget::Of(context)) {
        for (const auto &file : files) {
            MemoryCopy(*context.db, file.path).Clear();
        }
    }
    // Inlined rows are listed as files too. A file that may not be read must fail the scan only when its turn comes.
    std::erase_if(files, [&](const duckdb::OpenFileInfo &file) {
        const auto lake = IsBehindTheCache(*context.db, file.path) ? LakeOpenOf(file) : std::nullopt;
        return !lake || !lake->size_bytes ||
               !context.db->config.CanAccessFile(file.path, duckdb::FileType::FILE_TYPE_REGULAR);
    });
    if (files.empty()) {
        return;
    }
    const auto scan = std::make_shared<ScanFiles>(
        AttachedSnapshot{.attachment = attached.oid, .lake_mark = LakeMarkOf(DataPathOf(attached))}, std::move(files));
    auto &query = Of(context);
    const Lock lock(query.mutex);
    for (size_t number = 0; number < scan->files.size(); ++number) {
        query.entries[scan->files[number].path] = {.scan = scan, .number = number};
    }
}

std::shared_ptr<ServedFile> QueryFiles::Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file,
                                             bool is_direct) {
    Lock lock(mutex);
    const auto found = entries.find(file.path);
    const auto entry = found == entries.end() ? Entry() : found->second;
    lock.unlock();

    // The same path may be read as plain Parquet, and as a file of several tables.
    const auto lake = LakeOpenOf(file);
    if (auto open = entry.open.lock(); open && entry.opened_as == lake) {
        return open;
    }
    // Parquet's reader asks for direct reads only of a file that it has open already. read_blob does so at once.
    const auto trust = TrustIn(*opener.TryGetClientContext(), file, is_direct);
    if (trust == Trust::NONE) {
        return nullptr;
    }
    const bool is_announced = entry.scan && LakeOpenOf(entry.scan->files[entry.number]) == lake;
    auto served = is_announced ? entry.scan->Open(opener, entry.number) : ServedFile::Open(opener, file, trust);
    if (!served) {
        return nullptr;
    }
    if (!is_announced && served->WantsReadAhead()) {
        served->Join(std::make_shared<ReadAhead>(), 0);
    }
    lock.lock();
    entries[file.path].open = served;
    entries[file.path].opened_as = lake;
    return served;
}

void QueryFiles::QueryEnd() {
    Lock lock(mutex);
    const auto ended = std::exchange(entries, {});
    lock.unlock();
}

} // namespace stoker
