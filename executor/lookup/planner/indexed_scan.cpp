#include "executor/lookup/planner/indexed_scan.hpp"

#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/lookup/lookup_service.hpp"
#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/source/table_scan.hpp"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;
using duckdb::TableFilterType;

//! Finding and reading one row costs about as much as scanning this many.
constexpr uint64_t ROWS_SCANNED_PER_LOOKUP = 32;
//! Opening a data file costs more than this many lookups.
constexpr uint64_t MIN_LOOKED_UP_ROWS = 256;
//! Each takes some tens of bytes that DuckDB's memory limit does not see.
constexpr uint64_t MAX_LOOKED_UP_ROWS = 1 << 20;

//! How long a query waits for an index that is just behind: less than its scan would take. That is known only once a
//! query has had to scan, and that query may have done much else.
Duration Patience(const LookupIndex &index, uint64_t table_rows) {
    const auto fastest_scan = std::chrono::duration_cast<Duration>(std::chrono::nanoseconds(table_rows));
    return std::max(std::min<Duration>(fastest_scan, 5ms),
                    std::min<Duration>({index.last_scan_time.load() / 2, 20 * fastest_scan, 1s}));
}

bool ReadsOnlyWholeColumns(const duckdb::LogicalGet &scan) {
    const auto is_whole = [&](const duckdb::ColumnIndex &column) {
        if (column.IsRowIdColumn()) {
            return !scan.table_filters.filters.contains(duckdb::COLUMN_IDENTIFIER_ROW_ID);
        }
        return column.HasPrimaryIndex() && !column.IsVirtualColumn() && !column.IsPushdownExtract() &&
               scan.GetColumnType(column) == scan.returned_types[column.GetPrimaryIndex()];
    };
    return scan.children.empty() && !scan.extra_info.sample_options && !scan.ordinality_idx.IsValid() &&
           std::ranges::all_of(scan.GetColumnIds(), is_whole);
}

std::optional<duckdb::idx_t> PlaceOf(const duckdb::LogicalGet &scan, duckdb::column_t column) {
    const auto &read = scan.GetColumnIds();
    const auto found = std::ranges::find(read, column, &duckdb::ColumnIndex::GetPrimaryIndex);
    return found == read.end() ? std::nullopt : std::optional<duckdb::idx_t>(found - read.begin());
}

//! An optional filter only helps a scan to prune: another operator applies it.
void AppendRequired(const duckdb::TableFilter &filter, const duckdb::Expression &column, Expressions &required) {
    if (filter.filter_type == TableFilterType::CONJUNCTION_AND) {
        for (const auto &part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
            AppendRequired(*part, column, required);
        }
    } else if (filter.filter_type != TableFilterType::OPTIONAL_FILTER) {
        required.push_back(filter.ToExpression(column));
    }
}

duckdb::unique_ptr<duckdb::Expression> RequiredFilter(const duckdb::LogicalGet &scan) {
    Expressions required;
    for (const auto &[column, filter] : scan.table_filters.filters) {
        AppendRequired(*filter,
                       duckdb::BoundReferenceExpression(scan.returned_types[column], PlaceOf(scan, column).value()),
                       required);
    }
    if (required.size() <= 1) {
        return required.empty() ? nullptr : std::move(required.front());
    }
    // One that can fail should not see the rows that the others drop.
    std::ranges::stable_partition(required, [](const auto &condition) { return !condition->CanThrow(); });
    auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND);
    all->children = std::move(required);
    return all;
}

} // namespace

size_t MaxLookedUpRows(uint64_t table_rows) {
    return std::min(MIN_LOOKED_UP_ROWS + table_rows / ROWS_SCANNED_PER_LOOKUP, MAX_LOOKED_UP_ROWS);
}

IndexedScan::IndexedScan(duckdb::ClientContext &context, duckdb::LogicalGet &scan,
                         const duckdb::LogicalOperator *parent, std::shared_ptr<LookupService> service)
    : scan(scan), context(context), table(*scan.GetTable()), lookups(std::move(service)) {
    if (!ReadsOnlyWholeColumns(scan) || IsPinned(table)) {
        return;
    }
    for (const auto &index : IndexesOn(table, *lookups)) {
        try {
            if (IndexColumns columns(table, index->definition);
                columns.picks_rows || !PlaceOf(scan, duckdb::COLUMN_IDENTIFIER_ROW_ID)) {
                candidates.push_back({index, std::move(columns)});
            }
        } catch (const SqlError &) {
            // Its status says which column it has lost.
            continue;
        }
    }
    for (const auto &[column, filter] : scan.table_filters.filters) {
        const duckdb::BoundColumnRefExpression read(scan.returned_types.at(column),
                                                    {scan.table_index, PlaceOf(scan, column).value()});
        conditions.push_back(table_filters.emplace_back(filter->ToExpression(read)).get());
    }
    if (parent && parent->type == duckdb::LogicalOperatorType::LOGICAL_FILTER) {
        for (const auto &condition : parent->expressions) {
            conditions.push_back(condition.get());
        }
    }
}

std::optional<Values> IndexedScan::ValuesOf(duckdb::column_t column) const {
    const auto place = PlaceOf(scan, column);
    return place ? ListedValues(context, conditions, {{scan.table_index, *place}, scan.returned_types[column]})
                 : std::nullopt;
}

std::optional<duckdb::column_t> IndexedScan::ColumnOf(duckdb::ColumnBinding binding) const {
    const auto &read = scan.GetColumnIds();
    return binding.table_index == scan.table_index && binding.column_index < read.size()
               ? std::optional(read[binding.column_index].GetPrimaryIndex())
               : std::nullopt;
}

LookupIndex::Version IndexedScan::ReadyVersion(const Candidate &candidate, bool is_only_explained) const {
    const auto snapshot = ScannedSnapshot(context, scan);
    if (!snapshot) {
        return nullptr;
    }
    auto &index = *candidate.index;
    const auto known = index.Newest();
    const TableShape shape(ColumnsOfScan(*scan.bind_data), candidate.columns);
    LookupIndex::Version version;
    const bool may_wait = known && !is_only_explained;
    if (may_wait && IsBackground(context) && *snapshot == TransactionSnapshot(context, table)) {
        version = index.CatchUp(context, table, std::make_shared<const TableShape>(shape));
        // Only a refresh publishes that version, and sweeps the files that it has replaced.
        lookups->Demand(index, false);
    } else {
        version = index.FindReady(context, table, *snapshot, shape,
                                  may_wait ? Patience(index, known->row_count) : Duration::zero());
    }
    if (!version && !is_only_explained) {
        lookups->Demand(index, !index.Newest());
        if (known) {
            context.registered_state->GetOrCreate<LookupSession>(LookupSession::KEY)->NoteScan(candidate.index);
        }
    }
    return version && MayRead(context, *version) ? version : nullptr;
}

duckdb::unique_ptr<LogicalLookupScan> IndexedScan::MakeLookup(std::string name, const Candidate &candidate,
                                                              LookupIndex::Version version,
                                                              std::shared_ptr<WantedKeys> wanted) const {
    const auto &definition = candidate.index->definition;
    auto terms = candidate.index->TermsFor(definition.options);
    terms.evict_before = terms.began;
    const auto session = context.registered_state->GetOrCreate<LookupSession>(LookupSession::KEY);
    const auto place = session->Pin({candidate.index, std::move(version), terms, table}, lookups);

    auto lookup = duckdb::make_uniq<LogicalLookupScan>();
    lookup->plan = {.name = std::move(name),
                    .source = session->sources[place],
                    .service = lookups,
                    .wanted = std::move(wanted),
                    .filter = RequiredFilter(scan)};
    if (!definition.name.empty()) {
        lookup->plan.description["Index"] = definition.name;
    }
    lookup->plan.description["Key"] = definition.KeySql();
    return lookup;
}

} // namespace stoker
