#include "executor/source/folder/folder_tables.hpp"

#include "executor/host/connections.hpp"
#include "executor/host/errors.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <fmt/ranges.h>

namespace stoker {
namespace {

constexpr const char *PINS = "stoker_folder_pins";

void SetFiles(duckdb::ClientContext &context, duckdb::FunctionData &scan, const std::vector<TableRef> &globs) {
    duckdb::vector<duckdb::OpenFileInfo> files;
    for (const auto &glob : globs) {
        std::ranges::transform(PinnedFiles(context, glob.name), std::back_inserter(files), &FolderFile::info);
    }
    auto &bound = scan.Cast<duckdb::MultiFileBindData>();
    bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
    bound.initial_reader.reset();
    bound.union_readers.clear();
}

class FolderTable final : public duckdb::TableCatalogEntry {
public:
    FolderTable(duckdb::SchemaCatalogEntry &schema, duckdb::CreateTableInfo &info, const duckdb::LogicalGet &scan)
        : TableCatalogEntry(schema.catalog, schema, info), glob(GlobsOf(scan).front()), function(scan.function),
          bound(scan.bind_data->Copy()), virtual_columns(scan.virtual_columns) {}

    duckdb::TableFunction GetScanFunction(duckdb::ClientContext &context,
                                          duckdb::unique_ptr<duckdb::FunctionData> &bind_data) override {
        bind_data = bound->Copy();
        SetFiles(context, *bind_data, {glob});
        // DuckDB copies a plan by serializing it, and would then bind these files anew, perhaps to other columns.
        auto pinned = function;
        pinned.serialize = [](duckdb::Serializer &, duckdb::optional_ptr<duckdb::FunctionData>,
                              const duckdb::TableFunction &) {
            throw duckdb::NotImplementedException("a scan of pinned files cannot be serialized");
        };
        return pinned;
    }
    using TableCatalogEntry::GetScanFunction;

    [[nodiscard]] duckdb::virtual_column_map_t GetVirtualColumns() const override { return virtual_columns; }
    duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext &, duckdb::column_t) override {
        return nullptr;
    }
    duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext &) override { return {}; }

    const TableRef glob;

private:
    const duckdb::TableFunction function;
    const duckdb::unique_ptr<duckdb::FunctionData> bound;
    const duckdb::virtual_column_map_t virtual_columns;
};

struct Pins final : duckdb::ClientContextState {
    void QueryEnd(duckdb::ClientContext &context) override {
        if (!IsBackground(context)) {
            Clear();
        }
    }
    using ClientContextState::QueryEnd;
    void TransactionBegin(duckdb::MetaTransaction &, duckdb::ClientContext &) override { files.clear(); }

    void Clear() {
        files.clear();
        tables.clear();
    }

    //! By glob.
    std::map<std::string, std::vector<FolderFile>> files;
    //! By name and columns. A refresh of a SQLite lake's view holds them into a second transaction.
    std::map<std::string, std::unique_ptr<FolderTable>> tables;
};

//! A path that holds a credential must not be stored, and under a host's own scheme it may mean anything.
bool CanBeFollowed(const duckdb::Value &path) {
    const auto text = path.ToString();
    return !path.IsNull() && HideCredentials(text) == text &&
           (duckdb::FileSystem::IsRemoteFile(text) ||
            (text.find("://") == std::string::npos && !text.starts_with("file:")));
}

} // namespace

bool ReadsParquet(const std::string &table_function) {
    return table_function == "read_parquet" || table_function == "parquet_scan";
}

std::vector<TableRef> GlobsOf(const duckdb::LogicalGet &scan) {
    if (!ReadsParquet(scan.function.name) || scan.parameters.size() != 1) {
        return {};
    }
    const auto &argument = scan.parameters.front();
    const bool is_list = argument.type().id() == duckdb::LogicalTypeId::LIST;
    std::vector<TableRef> globs;
    for (const auto &path :
         is_list ? duckdb::ListValue::GetChildren(argument) : duckdb::vector<duckdb::Value>{argument}) {
        if (!CanBeFollowed(path)) {
            return {};
        }
        globs.push_back(GlobRef(path.ToString()));
    }
    return globs;
}

const std::vector<FolderFile> &PinnedFiles(duckdb::ClientContext &context, const std::string &glob) {
    auto &files = context.registered_state->GetOrCreate<Pins>(PINS)->files;
    const auto known = files.find(glob);
    return known != files.end() ? known->second : files.emplace(glob, ListFolder(context, glob)).first->second;
}

void ReadPinnedFiles(duckdb::ClientContext &context, duckdb::LogicalOperator &plan) {
    const auto pins = context.registered_state->Get<Pins>(PINS);
    if (!pins || pins->files.empty() || !IsBackground(context)) {
        return;
    }
    for (const auto &child : plan.children) {
        ReadPinnedFiles(context, *child);
    }
    if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
        auto &scan = plan.Cast<duckdb::LogicalGet>();
        if (const auto globs = GlobsOf(scan); !globs.empty()) {
            SetFiles(context, *scan.bind_data, globs);
        }
    }
}

duckdb::TableCatalogEntry *FolderTableOf(duckdb::ClientContext &context, const duckdb::LogicalGet &scan) {
    const auto globs = GlobsOf(scan);
    if (globs.size() != 1) {
        return nullptr;
    }
    std::set<std::string> options;
    for (const auto &[name, value] : scan.named_parameters) {
        options.insert(fmt::format(", {} = {}", name, value.ToSQLString()));
    }
    auto &schema = duckdb::Catalog::GetSystemCatalog(context).GetSchema(context, DEFAULT_SCHEMA);
    duckdb::CreateTableInfo info(schema, fmt::format("{}{}", globs[0].name, fmt::join(options, "")));
    for (size_t i = 0; i < scan.names.size(); i++) {
        info.columns.AddColumn({scan.names[i], scan.returned_types[i]});
    }
    auto &table = context.registered_state->GetOrCreate<Pins>(PINS)->tables[info.ToString()];
    if (!table) {
        table = std::make_unique<FolderTable>(schema, info, scan);
    }
    return table.get();
}

std::optional<TableRef> GlobOfTable(const duckdb::TableCatalogEntry &table) {
    const auto *folder = dynamic_cast<const FolderTable *>(&table);
    return folder ? std::optional(folder->glob) : std::nullopt;
}

} // namespace stoker
