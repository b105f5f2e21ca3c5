#include "executor/cache/hooks/query_files.hpp"

#include "common/log.hpp"
#include "executor/cache/files/warming_target.hpp"
#include "executor/cache/hooks/scan_files.hpp"
#include "executor/host/compat/iceberg_scan.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/memory_copy.hpp"
#include "executor/host/session.hpp"

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <duckdb/main/attached_database.hpp>

namespace stoker {
namespace {

//! A glob is listed as it is read, and a scan that stops early should not wait for all of it.
constexpr size_t MAX_GLOB_FILES_EXPECTED = 1000;

duckdb::vector<duckdb::OpenFileInfo> FirstFiles(duckdb::ClientContext &context, const StartedScan &scan) {
    duckdb::vector<duckdb::OpenFileInfo> files;
    duckdb::MultiFileListScanData place;
    scan.files.InitializeScan(place);
    for (duckdb::OpenFileInfo file;
         (scan.is_table || files.size() < MAX_GLOB_FILES_EXPECTED) && scan.files.Scan(place, file);) {
        if (files.empty() && !IsBehindTheCache(*context.db, file.path)) {
            break;
        }
        files.push_back(file);
    }
    return files;
}

} // namespace

QueryFiles &QueryFiles::Of(duckdb::ClientContext &context) {
    return *context.registered_state->GetOrCreate<QueryFiles>("stoker_query_files");
}

void QueryFiles::ExpectScan(duckdb::ClientContext &context, const StartedScan &scan) {
    auto files = scan.lake ? scan.files.GetAllFiles() : FirstFiles(context, scan);
    if (WarmingTarget::Of(context)) {
        for (const auto &file : files) {
            MemoryCopy(*context.db, file.path).Clear();
        }
    }
    // Inlined rows are listed as files too. A file that may not be read must fail the scan only when its turn comes.
    std::erase_if(files, [&](const duckdb::OpenFileInfo &file) {
        return TrustIn(context, file) == Trust::NONE ||
               (scan.lake && !LakeOpenOf(file).value_or(LakeOpen()).size_bytes) ||
               !context.db->config.CanAccessFile(file.path, duckdb::FileType::FILE_TYPE_REGULAR);
    });
    if (!files.empty()) {
        const auto lake =
            scan.lake ? AttachedSnapshot{.attachment = scan.lake->oid, .lake_mark = LakeMarkOf(DataPathOf(*scan.lake))}
                      : AttachedSnapshot();
        const auto expected = std::make_shared<ScanFiles>(lake, scan.is_table, std::move(files));
        auto &query = Of(context);
        query.Expect(expected);
        const Lock lock(query.mutex);
        query.traffic_of_scans[&scan.files] = expected->traffic;
    }
}

void QueryFiles::DescribeScan(duckdb::ClientContext &context, const duckdb::MultiFileList &files, ScanNotes &notes) {
    auto &query = Of(context);
    const Lock lock(query.mutex);
    if (const auto found = query.traffic_of_scans.find(&files); found != query.traffic_of_scans.end()) {
        notes["Compute Group"] = SessionGroup(context);
        notes["Cache Hits"] = duckdb::StringUtil::BytesToHumanReadableString(found->second->hit_bytes);
        notes["Cache Misses"] = duckdb::StringUtil::BytesToHumanReadableString(found->second->miss_bytes);
    }
}

void QueryFiles::Expect(const std::shared_ptr<ScanFiles> &scan) {
    const Lock lock(mutex);
    for (size_t number = 0; number < scan->files.size(); ++number) {
        auto &entry = entries[scan->files[number].path];
        entry.scan = scan;
        entry.number = number;
    }
}

void QueryFiles::ExpectManifests(duckdb::ClientContext &context, const duckdb::OpenFileInfo &manifest) {
    Lock lock(mutex);
    const auto list = std::exchange(manifest_list, {});
    lock.unlock();
    try {
        if (!list.empty()) {
            Expect(std::make_shared<ScanFiles>(AttachedSnapshot(), true, ManifestsBeside(context, list, manifest)));
        }
    } catch (const std::exception &error) {
        LogFailure("could not read ahead in an Iceberg table's manifests", error);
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
    const bool is_of_iceberg = lake && lake->is_iceberg && lake->is_download;
    if (is_of_iceberg && !lake->is_manifest_list && !is_announced && served->WasAsked()) {
        ExpectManifests(*opener.TryGetClientContext(), file);
    }
    lock.lock();
    if (is_of_iceberg && lake->is_manifest_list) {
        manifest_list = file.path;
    }
    entries[file.path].open = served;
    entries[file.path].opened_as = lake;
    return served;
}

void QueryFiles::QueryEnd() {
    Lock lock(mutex);
    const auto ended = std::exchange(entries, {});
    manifest_list.clear();
    traffic_of_scans.clear();
    lock.unlock();
}

} // namespace stoker
