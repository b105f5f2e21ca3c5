#include "executor/lookup/planner/keyed_rows.hpp"

#include <bit>

namespace stoker {
namespace {

//! Asks more seldom each time, since the rows may never fit. They may displace only rows unused since the last miss.
bool MarkWanted(DataFile &file, uint64_t now) {
    const auto last_missed = file.last_used.exchange(now);
    if (!std::has_single_bit(++file.misses)) {
        return false;
    }
    file.wanted_over = std::max<uint64_t>(last_missed, 1);
    return true;
}

} // namespace

KeyedRowSearch FindKeyedRows(const ProbeSource &source, WantedKeys &keys) {
    const auto &version = *source.version;
    const auto hashes = keys.Distinct();
    std::vector<RowAddress> addresses;
    if (!hashes || !version.keys.FindAll(*hashes, addresses, keys.limit)) {
        return {};
    }
    source.index->probes += hashes->size();
    std::ranges::sort(addresses);

    const auto &layout = version.shape->layout;
    const auto now = RowCache::Now();
    KeyedRowSearch search{KeyedRows()};
    auto &[rows, row_ids, pins] = *search.found;
    bool is_complete = true;
    for (auto next = addresses.begin(); next != addresses.end();) {
        const auto place = next->file;
        auto &file = *version.files[place];
        const auto end = std::ranges::upper_bound(next, addresses.end(), place, {}, &RowAddress::file);
        auto file_rows = source.index->rows->Find(version, place, source.terms);
        for (; file_rows && next != end; ++next) {
            rows.push_back(file_rows->FirstRow() + next->row * layout.Width());
            if (version.shape->picks_rows) {
                row_ids.push_back(version.keys.RowId(*next));
            }
            if (!file_rows->IsSound(rows.back(), layout)) {
                file.Forget(std::exchange(file_rows, nullptr));
            }
        }
        next = end;
        if (file_rows) {
            file.last_used = now;
            pins.push_back(std::move(file_rows));
        } else {
            search.wants_files |= MarkWanted(file, now);
            is_complete = false;
        }
    }
    if (is_complete) {
        source.index->hits += rows.size();
    } else {
        search.found.reset();
    }
    return search;
}

} // namespace stoker
