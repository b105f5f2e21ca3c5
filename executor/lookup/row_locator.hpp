#pragma once

#include "executor/lookup/lookup_index.hpp"

#include <map>
#include <unordered_map>

namespace stoker {

//! What one join or scan probes, fixed when its statement is planned.
struct ProbeSource {
    //! False if the limits look too small for every file's rows.
    [[nodiscard]] bool RowsMayFit() const;

    std::shared_ptr<LookupIndex> index;
    //! Null in a plan that is only explained.
    LookupIndex::Version version;
    BuildTerms terms;
    //! Of the statement's transaction.
    duckdb::TableCatalogEntry &table;
};

//! Turns the addresses of rows into their bytes, for one thread of one join.
//!
//! It builds the lookup file of each data file that it is asked for, and again if that proves damaged. Where there is
//! no room for one, it reads just the rows that it needs from the data file, and a caller can gather the needs of many
//! vectors before paying for that read.
class RowLocator {
public:
    RowLocator(duckdb::ClientContext &context, const ProbeSource &source);

    //! Sets a row for each address. False if some must first be fetched, which it then remembers.
    [[nodiscard]] bool TryLocate(std::span<const RowAddress> addresses, std::vector<RowPointer> &rows);
    //! Reads the rows that TryLocate has missed, opening each data file once.
    void Fetch();

    //! Lets the lookup files be evicted again. After each of these, the rows that they held must not be read.
    void ReleaseFiles();
    void ReleaseFetched();

private:
    bool PointAt(std::span<const RowAddress> addresses, std::vector<RowPointer> &rows);
    //! False if it found a damaged file, and dropped it.
    bool Verify(std::span<const RowAddress> addresses, std::span<const RowPointer> rows);
    void Pin(uint32_t place, std::shared_ptr<const RowFile> file_rows);
    void Fetch(uint32_t place, std::vector<uint32_t> positions);
    TableReader &Reader();

    duckdb::ClientContext &context;
    const ProbeSource &source;
    const TableVersion &version;
    const RowLayout &layout;
    std::optional<TableReader> reader;
    uint64_t now = 0;

    //! By place in the version. Null unless the file is pinned.
    std::vector<const RowFile *> pinned_files;
    std::vector<std::pair<uint32_t, std::shared_ptr<const RowFile>>> pins;
    bool has_unverified_pin = false;
    //! By place: the files whose rows are to be fetched, since there is no room for them or they were damaged twice.
    std::vector<bool> is_bypassed;
    std::vector<bool> was_damaged;

    //! The positions to fetch, by place.
    std::map<uint32_t, std::vector<uint32_t>> missed;
    std::vector<std::shared_ptr<const RowFile>> excerpts;
    std::unordered_map<uint64_t, RowPointer> fetched;
};

} // namespace stoker
