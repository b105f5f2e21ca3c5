#include "executor/lookup/row_loader.hpp"

#include <map>
#include <set>

namespace stoker {
namespace {

constexpr uint64_t REPLACEMENT_FACTOR = 2;
constexpr uint64_t FEW_ROWS_ARE_ONE_IN = 16;

} // namespace

std::shared_ptr<const RowFile> RowLoader::Load(size_t place, uint64_t evict_before) const {
    auto own_terms = terms;
    own_terms.evict_before = evict_before;
    return rows.Load(version, place, reader, own_terms);
}

void RowLoader::LoadWanted(bool load_all, bool opens_stored) const {
    auto without_evicting = terms;
    without_evicting.evict_before = 0;
    for (size_t place = 0; place < version.files.size(); place++) {
        reader.check_stop();
        if (const auto wanted_over = version.files[place]->wanted_over.exchange(0); load_all || wanted_over != 0) {
            Load(place, wanted_over);
        } else if (opens_stored) {
            rows.Find(version, place, without_evicting);
        }
    }
}

// A cached file is replaced when it ends, and also when a new file holds newer rows for its keys, as after an upsert.
void RowLoader::LoadReplacementsOf(const TableVersion &previous) const {
    std::set<uint32_t> replaced;
    std::map<uint32_t, uint64_t> last_use_of_successor;
    // In bytes of lookup files, which do not depend on how well a data file happened to compress.
    uint64_t allowance = 0;
    for (const auto &[new_place, old_place] : version.keys.Overlaps(previous.keys)) {
        const auto &old_file = *previous.files[old_place];
        if (const auto old_rows = old_file.Rows()) {
            allowance += replaced.insert(old_place).second ? REPLACEMENT_FACTOR * old_rows->SizeBytes() : 0;
            auto &last_use = last_use_of_successor[new_place];
            last_use = std::max<uint64_t>(last_use, old_file.last_used);
        }
    }
    std::vector<std::pair<uint32_t, uint64_t>> successors(last_use_of_successor.begin(), last_use_of_successor.end());
    std::ranges::stable_sort(successors, std::greater(), &std::pair<uint32_t, uint64_t>::second);
    for (const auto &[place, last_use] : successors) {
        const auto &file = version.files[place];
        const auto expected_bytes = std::max(version.RowCount(place) * version.shape->layout.Width(), file->size_bytes);
        if (!file->Rows() && expected_bytes <= allowance) {
            file->last_used = last_use;
            const auto built = Load(place, last_use);
            allowance -= built ? std::min(built->SizeBytes(), allowance) : 0;
        }
    }
}

void RowLoader::LoadIfFewAreMissing() const {
    std::vector<size_t> missing;
    uint64_t missing_rows = 0;
    for (size_t place = 0; place < version.files.size(); place++) {
        if (!version.files[place]->Rows()) {
            missing.push_back(place);
            missing_rows += version.RowCount(place);
        }
    }
    if (missing_rows <= version.row_count / FEW_ROWS_ARE_ONE_IN) {
        for (const auto place : missing) {
            Load(place, terms.began);
        }
    }
}

} // namespace stoker
