#include "executor/source/table_reader.hpp"

#include "executor/host/compat/driven_scan.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_function.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>

namespace stoker {
namespace {

using duckdb::ClientContext;
using duckdb::idx_t;
using duckdb::MultiFileReader;
using duckdb::Value;

duckdb::TableFunction BindScan(ClientContext &context, duckdb::TableCatalogEntry &table,
                               std::optional<int64_t> snapshot, duckdb::unique_ptr<duckdb::FunctionData> &bind_data) {
    duckdb::BoundAtClause version("version", Value::BIGINT(snapshot.value_or(0)));
    return table.GetScanFunction(
        context, bind_data,
        {duckdb::CatalogType::TABLE_ENTRY, table.name, snapshot ? &version : nullptr, duckdb::QueryErrorContext()});
}

} // namespace

bool ListedFile::IsInlined() const {
    return !LakeFileOption(info, "inlined_data").IsNull();
}

uint64_t ListedFile::SizeBytes() const {
    return IsInlined() ? 0 : LakeFileOption(info, "file_size").GetValue<uint64_t>();
}

std::string ListedFile::Identity() const {
    // A file that was added from outside can be added again, or rewritten in between.
    auto identity = info.path;
    for (const auto *name : {"file_size", "row_id_start", "snapshot_id", "mapping_id"}) {
        identity += '\0' + LakeFileOption(info, name).ToString();
    }
    return identity;
}

TableReader::TableReader(ClientContext &context, duckdb::TableCatalogEntry &table, std::optional<int64_t> snapshot)
    : table(table), check_stop([&context] {
          if (context.IsInterrupted()) {
              throw duckdb::InterruptException();
          }
      }),
      context(context), function(BindScan(context, table, snapshot, bind_data)), lake_files(BindData().file_list),
      lake_reader(std::move(BindData().multi_file_reader)) {
    BindData().multi_file_reader = MakeAllRowsReader(*lake_reader, *lake_files, hidden);
}

duckdb::MultiFileBindData &TableReader::BindData() {
    return bind_data->Cast<duckdb::MultiFileBindData>();
}

std::vector<ListedFile> TableReader::ListFiles() {
    std::vector<ListedFile> files;
    for (const auto &file : lake_files->Files()) {
        files.push_back({file});
    }
    return files;
}

void TableReader::VisitDeleted(size_t place, uint32_t row_count, const std::function<void(uint32_t)> &visit) {
    check_stop();
    const auto deletes = DeletesOfLakeFile(context, BindData(), *lake_reader, *lake_files, place);
    if (!deletes) {
        return;
    }
    for (idx_t first = 0; first < row_count; first += STANDARD_VECTOR_SIZE) {
        const auto count = std::min<idx_t>(STANDARD_VECTOR_SIZE, row_count - first);
        duckdb::SelectionVector live;
        const auto live_count = deletes->Filter(static_cast<duckdb::row_t>(first), count, live);
        for (idx_t i = 0, next_live = 0; i < count && live_count < count; i++) {
            if (next_live < live_count && live.get_index(next_live) == i) {
                next_live++;
            } else {
                visit(first + i);
            }
        }
    }
}

void TableReader::Scan(const ListedFile &file, Columns columns, const Consume &consume, std::optional<RowRange> range) {
    duckdb::TableFilterSet filters;
    if (range) {
        const auto bound = [&](duckdb::ExpressionType comparison, uint32_t row) {
            filters.PushFilter(duckdb::ColumnIndex(columns.size()),
                               duckdb::make_uniq<duckdb::ConstantFilter>(comparison, Value::BIGINT(row)));
        };
        bound(duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, range->first);
        bound(duckdb::ExpressionType::COMPARE_LESSTHANOREQUALTO, range->second);
        columns.push_back(MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    }
    BindData().file_list =
        duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(duckdb::vector<duckdb::OpenFileInfo>{file.info});
    Drive(context, {function, *bind_data, std::move(columns), range ? &filters : nullptr}, consume);
}

} // namespace stoker
