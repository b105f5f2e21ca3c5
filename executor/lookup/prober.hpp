#pragma once

#include "executor/lookup/row_locator.hpp"

namespace stoker {

//! Finds the one row that FOR SYSTEM_TIME sees for each key, a vector at a time, for one thread of one join.
class Prober {
public:
    Prober(duckdb::ClientContext &context, const ProbeSource &source);

    //! Sets Rows to each key's row, or to null. False if the locator must first fetch some.
    //! Throws if compaction has lost the order of a key's rows.
    [[nodiscard]] bool TryFind(duckdb::DataChunk &keys);
    //! The same, but it fetches them.
    void Find(duckdb::DataChunk &keys);

    //! Valid until the next search, or the locator's next release.
    [[nodiscard]] std::span<RowPointer> Rows() { return rows; }

    RowLocator locator;

private:
    //! Sets `candidate_rows`, with null for a row that has another key of the same hash.
    bool TryMatchCandidates(duckdb::DataChunk &keys);
    bool TryFindNewest(duckdb::DataChunk &keys);
    void RequireKnownOrder(uint64_t hash, RowAddress newest) const;
    bool TryFindGreatest(duckdb::DataChunk &keys);
    //! Lets each candidate take the place of its key's row if its sequence value is greater.
    void KeepGreater();

    const ProbeSource &source;
    const TableVersion &version;
    const TableShape &shape;

    duckdb::Vector hashes{duckdb::LogicalType::HASH};
    //! These are by key.
    std::vector<RowAddress> addresses;
    std::vector<RowPointer> rows;
    std::vector<std::string> sequence_values;

    //! At most a vector of rows that are still to be checked, with the key that each is for.
    std::vector<duckdb::sel_t> candidates;
    std::vector<RowAddress> candidate_addresses;
    std::vector<RowPointer> candidate_rows;
    duckdb::DataChunk stored_keys;
};

//! The error of a join for which the index cannot tell which row of a key is the newest.
[[noreturn]] void RefuseLostOrder(const LookupIndexDefinition &index);

} // namespace stoker
