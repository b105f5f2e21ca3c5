#pragma once

#include "executor/lookup/row_cache.hpp"

namespace stoker {

//! Chooses which of a version's data files get their rows built ahead of a probe, and builds them.
class RowLoader {
public:
    RowLoader(RowCache &rows, TableReader &reader, const TableVersion &version, const BuildTerms &terms)
        : rows(rows), reader(reader), version(version), terms(terms) {}

    //! Those that plain queries have missed, or with `load_all` all that fit. With `opens_stored` it also opens the
    //! others that some process has built.
    void LoadWanted(bool load_all, bool opens_stored) const;
    //! Those that take over from the files whose rows are open in `previous`.
    void LoadReplacementsOf(const TableVersion &previous) const;
    //! All, if that costs much less than a scan of the table.
    void LoadIfFewAreMissing() const;

private:
    std::shared_ptr<const RowFile> Load(size_t place, uint64_t evict_before) const;

    RowCache &rows;
    TableReader &reader;
    const TableVersion &version;
    const BuildTerms terms;
};

} // namespace stoker
