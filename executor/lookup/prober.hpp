#pragma once

#include "executor/lookup/lookup_index.hpp"

#include <map>
#include <unordered_map>

namespace stoker {

//! What one join probes, fixed when its statement is planned.
struct JoinSource {
    //! False if the limits look too small for every file's rows.
    [[nodiscard]] bool RowsMayFit() const;

    std::shared_ptr<LookupIndex> index;
    LookupIndex::Version version;
    BuildTerms terms;
    //! Of the statement's transaction.
    duckdb::TableCatalogEntry &table;
};

//! Finds rows by key, a vector at a time, for one thread of one join.
//!
//! It builds the lookup file of each data file that it hits. Where there is no room for one, it reads just the rows
//! that it needs from the data file, and a caller can gather the needs of many vectors before paying for that read.
class Prober {
public:
    Prober(duckdb::ClientContext &context, const JoinSource &source);

    //! Sets Rows to each key's row, or to null. False if some must first be fetched, which it then remembers.
    [[nodiscard]] bool TryFind(duckdb::DataChunk &keys);
    //! The same, but it fetches them.
    void Find(duckdb::DataChunk &keys);
    //! Reads the rows that TryFind has missed, opening each data file once.
    void Fetch();

    //! Valid until the next search or release.
    [[nodiscard]] std::span<RowPointer> Rows() { return rows; }
    //! Lets the lookup files be evicted again.
    void ReleaseFiles();
    void ReleaseFetched();

private:
    //! Points `rows` at the addresses of the candidates.
    bool Locate();
    void Pin(uint32_t place, std::shared_ptr<const RowFile> file_rows);
    //! Leaves as candidates the keys whose row had another key with the same hash, if there is a further row.
    void Verify(duckdb::DataChunk &keys);
    void Fetch(uint32_t place, std::vector<uint32_t> positions);
    TableReader &Reader();

    duckdb::ClientContext &context;
    const JoinSource &source;
    const TableVersion &version;
    const RowLayout &layout;
    std::optional<TableReader> reader;
    uint64_t now = 0;

    duckdb::Vector hashes{duckdb::LogicalType::HASH};
    std::vector<RowAddress> addresses;
    std::vector<RowPointer> rows;
    //! The keys whose address is still to be checked.
    std::vector<duckdb::sel_t> candidates;
    std::vector<RowPointer> candidate_rows;
    duckdb::DataChunk stored_keys;

    //! By place in the version. Null unless the file is pinned.
    std::vector<RowPointer> first_rows;
    std::vector<std::pair<uint32_t, std::shared_ptr<const RowFile>>> pinned;
    std::vector<bool> found_no_room;

    //! The positions to fetch, by place.
    std::map<uint32_t, std::vector<uint32_t>> missed;
    std::vector<RowFile> excerpts;
    std::unordered_map<uint64_t, RowPointer> fetched;
};

} // namespace stoker
