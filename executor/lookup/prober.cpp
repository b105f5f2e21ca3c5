#include "executor/lookup/prober.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/create_sort_key.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace stoker {

using duckdb::FlatVector;
using duckdb::sel_t;

void RefuseLostOrder(const LookupIndexDefinition &index) {
    throw duckdb::InvalidInputException(fmt::format(
        "a key of {0} has several rows, and compaction has lost which is the newest. Name a column that orders them: "
        "CREATE OR REPLACE LOOKUP INDEX ON {0} ({1}) WITH ('sequence.field' = 'column'). Or delete the older rows",
        index.table.Display(), index.KeySql()));
}

Prober::Prober(duckdb::ClientContext &context, const ProbeSource &source)
    : locator(context, source), source(source), version(*source.version), shape(*version.shape) {
    stored_keys.Initialize(context, shape.KeyTypes());
}

bool Prober::TryFind(duckdb::DataChunk &keys) {
    const auto count = keys.size();
    keys.Flatten();
    HashKeys(keys, keys.ColumnCount(), hashes);
    addresses.resize(count);
    version.keys.Find({FlatVector::GetData<uint64_t>(hashes), count}, addresses);
    for (auto &column : keys.data) {
        const auto &validity = FlatVector::Validity(column);
        for (size_t i = 0; i < count && !validity.AllValid(); i++) {
            addresses[i].file = validity.RowIsValid(i) ? addresses[i].file : NO_FILE;
        }
    }
    rows.assign(count, nullptr);
    return shape.sequence ? TryFindGreatest(keys) : TryFindNewest(keys);
}

void Prober::Find(duckdb::DataChunk &keys) {
    while (!TryFind(keys)) {
        locator.Fetch();
    }
}

bool Prober::TryMatchCandidates(duckdb::DataChunk &keys) {
    if (!locator.TryLocate(candidate_addresses, candidate_rows)) {
        return false;
    }
    const auto count = candidates.size();
    stored_keys.Reset();
    for (size_t column = 0; column < keys.ColumnCount(); column++) {
        shape.layout.Read(candidate_rows, shape.key[column], stored_keys.data[column]);
    }
    duckdb::SelectionVector different(count);
    for (size_t column = 0; column < keys.ColumnCount(); column++) {
        duckdb::Vector wanted(keys.data[column], duckdb::SelectionVector(candidates.data()), count);
        const auto different_count =
            duckdb::VectorOperations::NotEquals(wanted, stored_keys.data[column], nullptr, count, &different, nullptr);
        for (size_t j = 0; j < different_count; j++) {
            candidate_rows[different.get_index(j)] = nullptr;
        }
    }
    return true;
}

bool Prober::TryFindNewest(duckdb::DataChunk &keys) {
    candidates.resize(keys.size());
    candidate_addresses.resize(keys.size());
    size_t count = 0;
    for (sel_t i = 0; i < keys.size(); i++) {
        candidates[count] = i;
        candidate_addresses[count] = addresses[i];
        count += addresses[i].file != NO_FILE ? 1 : 0;
    }
    const auto *hash = FlatVector::GetData<uint64_t>(hashes);
    const bool has_doubts = version.order->HasDoubts();
    while (count > 0) {
        candidates.resize(count);
        candidate_addresses.resize(count);
        if (!TryMatchCandidates(keys)) {
            return false;
        }
        count = 0;
        for (size_t j = 0; j < candidates.size(); j++) {
            const auto i = candidates[j];
            rows[i] = candidate_rows[j];
            if (!rows[i]) {
                candidates[count] = i;
                candidate_addresses[count] = version.keys.FindOlder(hash[i], candidate_addresses[j]);
                count += candidate_addresses[count].file != NO_FILE ? 1 : 0;
            } else if (has_doubts) {
                RequireKnownOrder(hash[i], candidate_addresses[j]);
            }
        }
    }
    return true;
}

void Prober::RequireKnownOrder(uint64_t hash, RowAddress newest) const {
    const auto &keys = version.keys;
    const auto next = keys.FindOlder(hash, newest);
    if (next.file != NO_FILE && !version.order->IsSure(keys.RowId(newest), keys.RowId(next))) {
        RefuseLostOrder(source.index->definition);
    }
}

bool Prober::TryFindGreatest(duckdb::DataChunk &keys) {
    sequence_values.resize(keys.size());
    candidates.clear();
    candidate_addresses.clear();
    bool is_complete = true;
    const auto weigh_candidates = [&] {
        is_complete &= candidates.empty() || TryMatchCandidates(keys);
        if (is_complete && !candidates.empty()) {
            KeepGreater();
        }
        candidates.clear();
        candidate_addresses.clear();
    };
    std::vector<RowAddress> all;
    for (sel_t i = 0; i < keys.size(); i++) {
        all.clear();
        if (addresses[i].file != NO_FILE) {
            version.keys.FindAll({FlatVector::GetData<uint64_t>(hashes) + i, 1}, all);
        }
        for (const auto address : all) {
            candidates.push_back(i);
            candidate_addresses.push_back(address);
            if (candidates.size() == STANDARD_VECTOR_SIZE) {
                weigh_candidates();
            }
        }
    }
    weigh_candidates();
    return is_complete;
}

void Prober::KeepGreater() {
    const auto count = candidates.size();
    auto readable = candidate_rows;
    std::ranges::replace(readable, nullptr, shape.layout.NullRow());
    duckdb::Vector values(shape.types[*shape.sequence]);
    shape.layout.Read(readable, *shape.sequence, values);
    // Sort keys compare as bytes, whatever the type.
    duckdb::Vector sort_keys(duckdb::LogicalType::BLOB);
    duckdb::CreateSortKeyHelpers::CreateSortKey(
        values, count, {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_FIRST}, sort_keys);
    sort_keys.Flatten(count);
    for (size_t j = 0; j < count; j++) {
        const auto i = candidates[j];
        const auto &sort_key = FlatVector::GetData<duckdb::string_t>(sort_keys)[j];
        const std::string_view value(sort_key.GetData(), sort_key.GetSize());
        if (candidate_rows[j] &&
            (!rows[i] || std::pair(value, version.keys.RowId(candidate_addresses[j])) >
                             std::pair(std::string_view(sequence_values[i]), version.keys.RowId(addresses[i])))) {
            rows[i] = candidate_rows[j];
            addresses[i] = candidate_addresses[j];
            sequence_values[i] = value;
        }
    }
}

} // namespace stoker
