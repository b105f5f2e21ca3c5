#include "executor/lookup/index/row_order.hpp"

#include <algorithm>

namespace stoker {

bool HasUnusedIds(const std::vector<LiveFile> &files) {
    int64_t live_rows = 0;
    int64_t last_id = -1;
    for (const auto &file : files) {
        for (uint32_t row = 0; row < file.keys->row_count; row++) {
            live_rows += file.IsDeleted(row) ? 0 : 1;
            last_id = std::max(last_id, file.keys->RowId(row));
        }
    }
    return live_rows <= last_id;
}

void IdRanges::Add(int64_t begin, int64_t end) {
    auto range = ends.upper_bound(begin);
    if (range != ends.begin() && std::prev(range)->second > begin) {
        --range;
    }
    for (; range != ends.end() && range->first < end; range = ends.erase(range)) {
        begin = std::min(begin, range->first);
        end = std::max(end, range->second);
    }
    ends[begin] = end;
}

std::optional<int64_t> IdRanges::EndOf(int64_t id) const {
    const auto after = ends.upper_bound(id);
    return after != ends.begin() && id < std::prev(after)->second ? std::optional(std::prev(after)->second)
                                                                  : std::nullopt;
}

bool IdRanges::Covers(int64_t begin, int64_t end) const {
    std::optional reached = begin;
    while (reached && *reached < end) {
        reached = EndOf(*reached);
    }
    return reached.has_value();
}

void RenumberedFile::Append(int64_t row_id, int64_t commit) {
    if (!current) {
        whole.begin = row_id;
    }
    if (!current || commit != current_commit) {
        is_shuffled |= current && commit < current_commit;
        current = &stretches.try_emplace(commit, Stretch{row_id, row_id}).first->second;
        current_commit = commit;
    }
    whole.end = current->end = row_id + 1;
}

bool RowOrder::IsSure(int64_t greater, int64_t lesser) const {
    return !moved.EndOf(greater) && shuffled.EndOf(lesser).value_or(greater) <= greater;
}

void RowOrder::Inherit(const RowOrder &earlier) {
    for (const auto ranges : {&RowOrder::seen, &RowOrder::moved, &RowOrder::shuffled}) {
        for (const auto &[begin, end] : (earlier.*ranges).ends) {
            (this->*ranges).Add(begin, end);
        }
    }
    doubted_at = std::max(doubted_at, earlier.doubted_at);
    examined_at = std::max(examined_at, earlier.examined_at);
}

void RowOrder::DoubtLineage(const FileKeys &file, bool is_sorted) {
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    for (uint32_t row = 0; row < file.row_count; row++) {
        begin = std::min(begin, file.RowId(row));
        end = std::max(end, file.RowId(row) + 1);
    }
    // Only sorting can give a row an id that another was seen to have.
    for (auto range = seen.ends.begin(); !is_sorted && range != seen.ends.end() && range->first < end; ++range) {
        if (begin < range->first) {
            moved.Add(begin, range->first);
        }
        begin = std::max(begin, range->second);
    }
    if (begin < end) {
        moved.Add(begin, end);
    }
}

bool RowOrder::Advance(const std::vector<LiveFile> &files, const std::deque<RenumberedFile> &renumbered,
                       const MayHaveUpdated &may_have_updated, bool is_sorted) {
    bool has_new_doubts = false;
    const auto doubt = [&](IdRanges &ranges, RenumberedFile::Stretch ids) {
        ranges.Add(ids.begin, ids.end);
        has_new_doubts = true;
    };
    std::optional<bool> has_unused_ids;
    for (const auto &file : renumbered) {
        if (file.is_shuffled) {
            // A row that had moved before may now be anywhere in the file.
            const auto next_moved = moved.ends.lower_bound(file.whole.begin);
            if (next_moved != moved.ends.end() && next_moved->first < file.whole.end) {
                doubt(moved, file.whole);
            }
            doubt(shuffled, file.whole);
        }
        for (const auto &[commit, stretch] : file.stretches) {
            if (is_sorted && !file.is_shuffled) {
                doubt(shuffled, stretch);
            }
            const auto place_before = file.is_shuffled ? file.whole : stretch;
            if (seen.Covers(place_before.begin, place_before.end)) {
                continue;
            }
            const auto is_update = may_have_updated(commit);
            if (!is_update && !has_unused_ids) {
                has_unused_ids = HasUnusedIds(files);
            }
            if (is_update ? *is_update : *has_unused_ids) {
                doubt(moved, stretch);
            }
        }
    }
    seen = {};
    for (const auto &file : files) {
        if (file.keys->row_ids.Size() == 0) {
            seen.Add(file.keys->first_row_id, file.keys->first_row_id + file.keys->row_count);
        }
    }
    return has_new_doubts;
}

} // namespace stoker
