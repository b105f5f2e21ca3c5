#include "executor/lookup/index/key_manifest.hpp"

#include "common/json.hpp"
#include "executor/storage/file_shelf.hpp"

#include <fmt/format.h>

namespace stoker {

BOOST_DESCRIBE_STRUCT(IdRanges, (), (ends))
BOOST_DESCRIBE_STRUCT(RowOrder, (), (table_id, doubted_at, examined_at, seen, moved, shuffled))
BOOST_DESCRIBE_STRUCT(KeyManifest::File, (), (name, row_count, first_row_id, row_ids_name))
BOOST_DESCRIBE_STRUCT(KeyManifest::Run, (), (name, files))
BOOST_DESCRIBE_STRUCT(KeyManifest, (), (key, files, runs, order))

namespace {

std::string ManifestName() {
    return fmt::format("manifest {}", LOOKUP_FORMAT);
}

//! Empty if there is no good one. It is small and soon closed, so it does not count against the index's limit.
std::vector<uint8_t> ReadBytes(const Space &space) {
    try {
        const auto file = space.shelf ? space.shelf->Open({space.folder, ManifestName()}) : nullptr;
        if (!file || !file->Verify(0, file->Bytes().size())) {
            return {};
        }
        const auto *first = reinterpret_cast<const uint8_t *>(file->Bytes().data());
        return {first, first + file->Bytes().size()};
    } catch (const OverBudget &) {
        return space.reclaim(Shortage::PROCESS) ? ReadBytes(space) : std::vector<uint8_t>();
    }
}

std::shared_ptr<const FileKeys> OpenFile(const KeyManifest::File &stored, const Space &space) {
    const auto keys = std::make_shared<FileKeys>(FileKeys{.name = stored.name,
                                                          .row_count = stored.row_count,
                                                          .first_row_id = stored.first_row_id,
                                                          .row_ids_name = stored.row_ids_name});
    if (!stored.row_ids_name.empty()) {
        auto row_ids = space.OpenVerified(stored.row_ids_name);
        if (!row_ids || row_ids->Size() != stored.row_count * sizeof(int64_t)) {
            return nullptr;
        }
        keys->row_ids = space.Unmapped(*std::move(row_ids));
    }
    return keys;
}

} // namespace

KeyManifest KeyManifest::Of(std::string key, const KeyIndex &keys, RowOrder order) {
    KeyManifest manifest{.key = std::move(key), .order = std::move(order)};
    std::unordered_map<uint64_t, uint32_t> place_of;
    for (const auto &[file, deleted] : keys.Files()) {
        if (!file->name.empty()) {
            place_of[file->id] = manifest.files.size();
            manifest.files.push_back({file->name, file->row_count, file->first_row_id, file->row_ids_name});
        }
    }
    for (const auto &live : keys.LiveRuns()) {
        Run run{live->Name()};
        for (const auto &file : live->Files()) {
            const auto found = place_of.find(file.id);
            run.files.emplace_back(found == place_of.end() ? NO_FILE : found->second, file.entry_count);
        }
        if (std::ranges::any_of(run.files, [](const auto &file) { return file.first != NO_FILE; })) {
            manifest.runs.push_back(std::move(run));
        }
    }
    return manifest;
}

std::optional<KeyManifest> KeyManifest::Read(const Space &space) {
    const auto bytes = ReadBytes(space);
    try {
        return bytes.empty() ? std::nullopt : std::optional(FromJson<KeyManifest>(Json::from_cbor(bytes)));
    } catch (const std::exception &) {
        return std::nullopt;
    }
}

void KeyManifest::Write(const Space &space) const {
    const auto bytes = Json::to_cbor(ToJson(*this));
    if (bytes == ReadBytes(space)) {
        return;
    }
    do {
        try {
            auto draft = space.shelf->Begin({space.folder, ManifestName()}, bytes.size());
            std::ranges::copy(std::as_bytes(std::span(bytes)), draft.Bytes().begin());
            std::ignore = std::move(draft).Seal();
            return;
        } catch (const OverBudget &) {
            // If nothing can be freed, the next process reads the keys again.
            continue;
        }
    } while (space.reclaim(Shortage::PROCESS));
}

KnownKeys KeyManifest::Open(const std::unordered_set<std::string_view> &wanted, const Space &space,
                            const CheckStop &check_stop) const {
    KnownKeys known;
    std::vector<std::shared_ptr<const FileKeys>> opened(files.size());
    for (size_t place = 0; place < files.size(); place++) {
        opened[place] = wanted.contains(files[place].name) ? OpenFile(files[place], space) : nullptr;
    }
    const auto is_open = [&](const auto &file) { return file.first < opened.size() && opened[file.first]; };
    for (const auto &run : runs) {
        if (std::ranges::none_of(run.files, is_open)) {
            continue;
        }
        check_stop();
        std::vector<KeyRun::File> run_files;
        uint64_t entry_count = 0;
        for (const auto &file : run.files) {
            run_files.push_back({is_open(file) ? opened[file.first]->id : FileKeys::next_id++, file.second});
            entry_count += file.second;
        }
        auto region = space.OpenVerified(run.name);
        if (region && region->Size() == KeyRun::SizeFor(entry_count)) {
            known.runs.push_back(std::make_shared<const KeyRun>(run.name, *std::move(region), std::move(run_files)));
            continue;
        }
        // These files are read again under new ids, so their entries in other runs count as dead.
        for (const auto &file : run.files) {
            if (is_open(file)) {
                opened[file.first] = nullptr;
            }
        }
    }
    for (const auto &file : opened) {
        if (file) {
            known.files[file->name] = file;
        }
    }
    return known;
}

std::vector<std::string> KeyManifest::NeededNames(const KeyIndex &keys) {
    std::vector names{ManifestName()};
    for (const auto &file : keys.Files()) {
        if (!file.keys->row_ids_name.empty()) {
            names.push_back(file.keys->row_ids_name);
        }
    }
    std::ranges::transform(keys.LiveRuns(), std::back_inserter(names), &KeyRun::Name);
    return names;
}

} // namespace stoker
