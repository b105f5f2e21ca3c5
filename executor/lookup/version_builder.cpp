#include "executor/lookup/version_builder.hpp"

#include "executor/lookup/index/key_manifest.hpp"
#include "executor/lookup/key_reader.hpp"
#include "executor/source/table_history.hpp"

namespace stoker {
namespace {

constexpr uint64_t MIN_EXPECTED_KEYS = 1 << 14;
//! Verifying all stored keys costs about as much as reading one part in this many of them.
constexpr uint64_t READ_TO_VERIFY_RATIO = 32;

//! The paths of the data files that are known to have lost no rows after `snapshot`.
std::unordered_set<std::string> FilesWithSameDeletes(const LakeTable &table, SnapshotId snapshot) {
    std::unordered_set<std::string> paths;
    if (table.inlined_delete_snapshot > snapshot) {
        return paths;
    }
    for (const auto &[id, file] : table.data_files) {
        paths.insert(file.path);
    }
    for (const auto &[id, file] : table.delete_files) {
        if (const auto *data = table.data_files.Find(*file.data_file_id); data && file.commit_snapshot > snapshot) {
            paths.erase(data->path);
        }
    }
    return paths;
}

KeyIndex MergeIfRoom(KeyIndex keys, const Space &space, const CheckStop &check_stop) {
    try {
        auto merged = keys.Merged(space, check_stop);
        return merged ? *std::move(merged) : std::move(keys);
    } catch (const NoRoom &) {
        return keys;
    }
}

class VersionBuilder : VersionParts {
public:
    explicit VersionBuilder(const VersionParts &parts) : VersionParts(parts) {}

    std::shared_ptr<const TableVersion> Build() {
        ListFiles();
        AdoptStoredKeys();
        const auto same_deletes = SameDeletes();
        const auto version = std::make_shared<TableVersion>(TableVersion{moment, shape});
        std::vector<LiveFile> live_files;
        {
            KeyReader key_reader(reader, *shape, std::max(UnknownBytes(known), MIN_EXPECTED_KEYS), space);
            for (size_t place = 0; place < files.size(); place++) {
                const auto &[file, in_base] = files[place];
                // A file that is listed twice is read twice, as a scan reads it.
                const auto found = known.files.extract(file->name);
                const auto keys = found ? found.mapped() : key_reader.Read(*file);
                if (keys->row_count > 0) {
                    Add(*version, file, keys->row_count);
                    live_files.push_back({keys, in_base && same_deletes.contains(file->listed.info.path)
                                                    ? in_base->deleted
                                                    : ReadDeleted(place, keys->row_count)});
                }
            }
            std::ranges::move(key_reader.Finish(), std::back_inserter(known.runs));
            version->order = std::make_shared<const RowOrder>(NextOrder(live_files, key_reader));
        }
        version->keys = MergeIfRoom(KeyIndex(std::move(live_files), known.runs), space, reader.check_stop);
        return version;
    }

private:
    struct File {
        std::shared_ptr<DataFile> data;
        const LiveFile *in_base = nullptr;
    };

    void ListFiles() {
        std::unordered_map<std::string_view, size_t> place_in_base;
        if (base && *base->shape == *shape) {
            known.runs = base->keys.LiveRuns();
            for (size_t place = 0; place < base->files.size(); place++) {
                place_in_base[base->files[place]->identity] = place;
            }
        }
        for (auto &listed : reader.ListFiles()) {
            if (listed.IsInlined()) {
                files.push_back({std::make_shared<DataFile>(std::move(listed), "")});
            } else if (const auto found = place_in_base.extract(listed.Identity())) {
                const auto &file = files.emplace_back(base->files[found.mapped()], &base->keys.Files()[found.mapped()]);
                known.files[file.data->name] = file.in_base->keys;
            } else {
                reader.check_stop();
                auto name = StoredName(context, listed, *shape);
                files.push_back({rows.Share(std::move(listed), std::move(name))});
            }
        }
    }

    [[nodiscard]] uint64_t UnknownBytes(const KnownKeys &keys) const {
        uint64_t size_bytes = 0;
        for (const auto &file : files) {
            size_bytes += keys.files.contains(file.data->name) ? 0 : file.data->size_bytes;
        }
        return size_bytes;
    }

    //! Takes the stored keys in place of the base's, if they leave less to read.
    void AdoptStoredKeys() {
        const auto unknown_bytes = UnknownBytes(known);
        if (base && unknown_bytes * READ_TO_VERIFY_RATIO <= UnknownBytes({})) {
            return;
        }
        auto manifest = KeyManifest::Read(space);
        // Its doubts are then about a merge that a restore has undone, or that this transaction does not see.
        if (!manifest || manifest->order.doubted_at > moment.snapshot) {
            return;
        }
        stored_order = std::move(manifest->order);
        KnownKeys listed;
        for (const auto &file : manifest->files) {
            listed.files[file.name] = nullptr;
        }
        if (manifest->key != shape->DescribeKey() || UnknownBytes(listed) >= unknown_bytes) {
            return;
        }
        std::unordered_set<std::string_view> wanted;
        for (const auto &file : files) {
            wanted.insert(file.data->name);
        }
        try {
            if (auto stored = manifest->Open(wanted, space, reader.check_stop); UnknownBytes(stored) < unknown_bytes) {
                known = std::move(stored);
            }
        } catch (const NoRoom &) {
            // Reading only the new files may still fit.
            return;
        }
    }

    [[nodiscard]] std::unordered_set<std::string> SameDeletes() const {
        if (!base || base->moment.snapshot > moment.snapshot) {
            return {};
        }
        // Catching up costs less than reading every delete file again.
        const auto [lake, table_id] =
            read_feed(std::ranges::any_of(base->keys.Files(), [](const auto &file) { return file.deleted.Size(); }));
        const auto *seen = lake && lake->snapshot_id >= moment.snapshot ? lake->tables.Find(table_id) : nullptr;
        return seen ? FilesWithSameDeletes(*seen, base->moment.snapshot) : std::unordered_set<std::string>();
    }

    //! A bit for each deleted row of the file at `place`, or an empty region if it has none.
    Region ReadDeleted(size_t place, uint32_t row_count) {
        Region deleted;
        reader.VisitDeleted(place, row_count, [&](uint32_t row) {
            if (deleted.Size() == 0) {
                deleted = space.InMemory(row_count / 8 + 1);
            }
            deleted.As<uint8_t>()[row / 8] |= 1U << row % 8;
        });
        return deleted;
    }

    void Add(TableVersion &version, const std::shared_ptr<DataFile> &file, uint32_t row_count) {
        version.files.push_back(file);
        version.row_count += row_count;
        version.expected_rows_bytes += row_count * shape->layout.Width() + file->size_bytes;
        const std::string_view path = file->listed.info.path;
        if (!file->name.empty() && folders.insert(path.substr(0, path.rfind('/'))).second) {
            version.sample_paths.emplace_back(path);
        }
    }

    RowOrder NextOrder(const std::vector<LiveFile> &live_files, const KeyReader &read) const {
        if (!shape->picks_rows || shape->sequence) {
            return {};
        }
        const std::array earlier{&stored_order, base ? base->order.get() : &stored_order};
        const auto [lake, table_id] = read_feed(!read.renumbered.empty() || !read.carried.empty() ||
                                                std::ranges::any_of(earlier, &RowOrder::HasDoubts));
        RowOrder order{.table_id = table_id};
        for (const auto *inherited : earlier) {
            if (inherited->table_id == table_id || !lake) {
                order.table_id = inherited->table_id;
                order.Inherit(*inherited);
            }
        }
        const auto may_have_updated = [&](SnapshotId snapshot) -> std::optional<bool> {
            const auto *commit = lake ? lake->commits.Find(snapshot) : nullptr;
            return commit ? std::optional(std::ranges::count(commit->updated_tables, table_id) != 0) : std::nullopt;
        };
        const TableHistory history(context, reader.table, order.table_id, moment.snapshot);
        const auto examined_at = std::exchange(order.examined_at, moment.snapshot);
        if (!read.carried.empty() && history.MayHideMerge(std::max(examined_at, base ? base_holds_through : 0))) {
            const bool is_sorted = history.HasBeenSorted();
            if (is_sorted || (HasUnusedIds(live_files) && history.HasBeenUpdated().value_or(true))) {
                for (const auto *file : read.carried) {
                    order.DoubtLineage(*file, is_sorted);
                }
                order.doubted_at = moment.snapshot;
            }
        }
        if (order.Advance(live_files, read.renumbered, may_have_updated,
                          !read.renumbered.empty() && history.HasBeenSorted())) {
            order.doubted_at = moment.snapshot;
        }
        return order;
    }

    //! In the reader's order.
    std::vector<File> files;
    KnownKeys known;
    RowOrder stored_order;
    std::unordered_set<std::string_view> folders;
};

} // namespace

std::shared_ptr<const TableVersion> BuildVersion(const VersionParts &parts) {
    return VersionBuilder(parts).Build();
}

} // namespace stoker
