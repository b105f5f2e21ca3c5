#include "executor/host/compat/lake_files.hpp"

#include <duckdb/common/multi_file/multi_file_function.hpp>

#include <algorithm>

namespace stoker {
namespace {

using duckdb::ClientContext;
using duckdb::idx_t;
using duckdb::MultiFileReader;
using duckdb::Value;

class AllRowsReader final : public MultiFileReader {
public:
    AllRowsReader(MultiFileReader &lake_reader, duckdb::MultiFileList &lake_files, HiddenColumns &hidden)
        : lake_reader(lake_reader), lake_files(lake_files), hidden(hidden) {}

    using MultiFileReader::CreateMapping;
    using MultiFileReader::CreateReader;

    duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(ClientContext &context,
                                                            duckdb::GlobalTableFunctionState &state,
                                                            const duckdb::OpenFileInfo &file, idx_t place,
                                                            const duckdb::MultiFileBindData &bind_data) override {
        return lake_reader.CreateReader(context, state, file, place, bind_data);
    }

    duckdb::ReaderInitializeType CreateMapping(ClientContext &context, duckdb::MultiFileReaderData &reader_data,
                                               const duckdb::vector<duckdb::MultiFileColumnDefinition> &columns,
                                               const duckdb::vector<duckdb::ColumnIndex> &column_ids,
                                               duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                               duckdb::MultiFileList &,
                                               const duckdb::MultiFileReaderBindData &bind_data,
                                               const duckdb::virtual_column_map_t &virtual_columns) override {
        const auto has_field = [&](int32_t id) {
            return std::ranges::any_of(reader_data.reader->columns, [&](const auto &column) {
                return column.identifier.type() == duckdb::LogicalType::INTEGER && !column.identifier.IsNull() &&
                       duckdb::IntegerValue::Get(column.identifier) == id;
            });
        };
        hidden = {has_field(LAST_UPDATED_SEQUENCE_NUMBER_ID), has_field(ROW_ID_FIELD_ID)};
        return lake_reader.CreateMapping(context, reader_data, columns, column_ids, filters, lake_files, bind_data,
                                         virtual_columns);
    }

private:
    MultiFileReader &lake_reader;
    duckdb::MultiFileList &lake_files;
    HiddenColumns &hidden;
};

//! Stands in for a data file, so that DuckLake hands over its deletes without the file being opened.
class UnopenedFile final : public duckdb::BaseFileReader {
public:
    using BaseFileReader::BaseFileReader;

    bool TryInitializeScan(ClientContext &, duckdb::GlobalTableFunctionState &,
                           duckdb::LocalTableFunctionState &) override {
        return false;
    }
    duckdb::AsyncResult Scan(ClientContext &, duckdb::GlobalTableFunctionState &, duckdb::LocalTableFunctionState &,
                             duckdb::DataChunk &) override {
        return duckdb::SourceResultType::FINISHED;
    }
    std::string GetReaderType() const override { return "unopened file"; }
};

} // namespace

Value LakeFileOption(const duckdb::OpenFileInfo &file, const std::string &name) {
    if (!file.extended_info) {
        return Value();
    }
    const auto &options = file.extended_info->options;
    const auto found = options.find(name);
    return found == options.end() ? Value() : found->second;
}

duckdb::unique_ptr<MultiFileReader> MakeAllRowsReader(MultiFileReader &lake_reader, duckdb::MultiFileList &lake_files,
                                                      HiddenColumns &hidden) {
    return duckdb::make_uniq<AllRowsReader>(lake_reader, lake_files, hidden);
}

duckdb::unique_ptr<duckdb::DeleteFilter> DeletesOfLakeFile(ClientContext &context,
                                                           const duckdb::MultiFileBindData &scan,
                                                           MultiFileReader &lake_reader,
                                                           duckdb::MultiFileList &lake_files, size_t place) {
    const auto file = duckdb::make_shared_ptr<UnopenedFile>(duckdb::OpenFileInfo());
    file->file_list_idx = place;
    // At an earlier snapshot, DuckLake insists on the column by which it would hide later rows.
    file->columns.emplace_back("snapshot", duckdb::LogicalType::BIGINT);
    file->columns.back().identifier = Value::INTEGER(MultiFileReader::LAST_UPDATED_SEQUENCE_NUMBER_ID);
    duckdb::MultiFileReaderData reader_data(duckdb::shared_ptr<duckdb::BaseFileReader>{file});
    duckdb::MultiFileGlobalState state(lake_files);
    lake_reader.InitializeReader(reader_data, scan, {}, {}, nullptr, context, state);
    return std::move(file->deletion_filter);
}

} // namespace stoker
