#include "executor/host/compat/lake_maintenance.hpp"

#include "common/sql_text.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/compat/lake_commit_guard.hpp"
#include "executor/host/compat/lake_maintenance_call.hpp"
#include "executor/host/compat/serial_statement.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/extension_callback.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {

namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::TableFunctionBindInput;
using Columns = std::vector<std::pair<std::string, LogicalType>>;

constexpr std::string_view FLUSH = "ducklake_flush_inlined_data";

//! What each function returns. Binding it would tell, but that is most of its work. None: it is never repeated.
std::map<std::string, Columns> WrappedFunctions() {
    const LogicalType text = LogicalType::VARCHAR;
    const Columns compaction{{"schema_name", text},
                             {"table_name", text},
                             {"files_processed", LogicalType::BIGINT},
                             {"files_created", LogicalType::BIGINT}};
    return {{std::string(FLUSH), {{"schema_name", text}, {"table_name", text}, {"rows_flushed", LogicalType::HUGEINT}}},
            {"ducklake_merge_adjacent_files", compaction},
            {"ducklake_rewrite_data_files", compaction},
            {"ducklake_expire_snapshots",
             {{"snapshot_id", LogicalType::BIGINT},
              {"snapshot_time", LogicalType::TIMESTAMP_TZ},
              {"schema_version", LogicalType::BIGINT},
              {"changes", LogicalType::MAP(text, LogicalType::LIST(text))},
              {"author", text},
              {"commit_message", text},
              {"commit_extra_info", text}}},
            {"ducklake_cleanup_old_files", {{"path", text}}},
            {"ducklake_delete_orphaned_files", {{"path", text}}},
            {"ducklake_set_option", {}},
            {"ducklake_add_data_files", {}}};
}

struct Wrapped final : duckdb::TableFunctionInfo {
    //! DuckLake's own. Null for a function that has an ordinary `bind`.
    duckdb::table_function_bind_operator_t bind_operator = nullptr;
    Columns columns;
};

struct BoundCall final : duckdb::TableFunctionData {
    MaintenanceCall call;
};

struct CallState final : duckdb::GlobalTableFunctionState {
    std::optional<MaintenanceCall::Rows> rows;
    size_t returned = 0;
};

MaintenanceCall CallOf(const TableFunctionBindInput &input) {
    return {input.table_function.name, input.inputs, input.named_parameters};
}

void RunApart(ClientContext &context, duckdb::TableFunctionInput &input, duckdb::DataChunk &output) {
    auto &state = input.global_state->Cast<CallState>();
    if (!state.rows) {
        state.rows = RunUntilCommitted(context, input.bind_data->Cast<BoundCall>().call);
    }
    while (state.returned < state.rows->size() && output.size() < STANDARD_VECTOR_SIZE) {
        const auto &row = (*state.rows)[state.returned++];
        for (size_t column = 0; column < output.ColumnCount(); column++) {
            output.SetValue(column, output.size(), row.at(column));
        }
        output.SetCardinality(output.size() + 1);
    }
}

//! `function` is the binder's copy, which it goes on to bind.
void TurnIntoRunApart(duckdb::TableFunction &function) {
    function.bind_replace = nullptr;
    function.bind = [](ClientContext &, TableFunctionBindInput &input, duckdb::vector<LogicalType> &types,
                       duckdb::vector<std::string> &names) -> duckdb::unique_ptr<duckdb::FunctionData> {
        for (const auto &[name, type] : input.info->Cast<Wrapped>().columns) {
            names.push_back(name);
            types.push_back(type);
        }
        auto bound = duckdb::make_uniq<BoundCall>();
        bound->call = CallOf(input);
        return bound;
    };
    function.init_global =
        [](ClientContext &, duckdb::TableFunctionInitInput &) -> duckdb::unique_ptr<duckdb::GlobalTableFunctionState> {
        return duckdb::make_uniq<CallState>();
    };
    function.function = RunApart;
    function.verify_serialization = false;
}

duckdb::AttachedDatabase *LakeOf(ClientContext &context, const TableFunctionBindInput &input) {
    return FindLake(context, input.inputs.at(0).ToString());
}

//! Where a failed flush has lost rows, a second one would succeed and hide that.
bool MayRepeat(ClientContext &context, const TableFunctionBindInput &input) {
    return input.table_function.name != FLUSH ||
           LakeTransaction(context, *LakeOf(context, input)).Metadata().HasTransactions();
}

//! Empty unless the call is a flush of a whole lake that has both these and Stoker's.
std::vector<std::string> UsersSchemasToFlush(ClientContext &context, const TableFunctionBindInput &input) {
    if (input.table_function.name != FLUSH || !input.named_parameters.empty()) {
        return {};
    }
    std::vector<std::string> names;
    for (const duckdb::SchemaCatalogEntry &schema : LakeOf(context, input)->GetCatalog().GetSchemas(context)) {
        names.push_back(schema.name);
    }
    const auto holds_run_states = [](const std::string &name) { return name == "stoker" || name == "stoker_internal"; };
    return std::erase_if(names, holds_run_states) > 0 ? names : std::vector<std::string>();
}

duckdb::unique_ptr<duckdb::TableRef> FlushUsersSchemas(ClientContext &context, TableFunctionBindInput &input) {
    std::vector<std::string> selects;
    for (const auto &schema : UsersSchemasToFlush(context, input)) {
        selects.push_back(fmt::format("FROM system.main.{}({}, schema_name => {})", FLUSH,
                                      input.inputs[0].ToSQLString(), QuoteString(schema)));
    }
    duckdb::Parser parser;
    parser.ParseQuery(fmt::to_string(fmt::join(selects, " UNION ALL ")));
    return duckdb::make_uniq<duckdb::SubqueryRef>(
        duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements.at(0))),
        std::string(FLUSH));
}

//! Null tells the binder to go on with the function's other callbacks.
duckdb::unique_ptr<duckdb::LogicalOperator> BindWrapped(ClientContext &context, TableFunctionBindInput &input,
                                                        duckdb::idx_t index, duckdb::vector<std::string> &names) {
    const auto &wrapped = input.info->Cast<Wrapped>();
    if (auto *lake = LakeOf(context, input)) {
        // Each execution has its own transaction to guard, which may be of the other kind.
        input.binder->SetAlwaysRequireRebind();
        const bool may_change_plan = !wrapped.columns.empty() && !IsRunningMaintenance(context);
        if (may_change_plan && context.transaction.IsAutoCommit() &&
            !input.binder->GetStatementProperties().modified_databases.count(lake->GetName()) &&
            MayRepeat(context, input)) {
            TurnIntoRunApart(input.table_function);
            return nullptr;
        }
        GuardCommit(context, *lake);
        if (input.table_function.name == FLUSH) {
            RunStatementSerially(context);
        }
        if (may_change_plan && !UsersSchemasToFlush(context, input).empty()) {
            input.table_function.bind_replace = FlushUsersSchemas;
            return nullptr;
        }
    }
    return wrapped.bind_operator ? wrapped.bind_operator(context, input, index, names) : nullptr;
}

void WrapFunctions(duckdb::DatabaseInstance &database) {
    const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(database);
    auto &schema = duckdb::Catalog::GetSystemCatalog(database).GetSchema(transaction, DEFAULT_SCHEMA);
    for (const auto &[name, columns] : WrappedFunctions()) {
        auto entry = schema.GetEntry(transaction, duckdb::CatalogType::TABLE_FUNCTION_ENTRY, name);
        if (!entry) {
            continue;
        }
        for (auto &function : entry->Cast<duckdb::TableFunctionCatalogEntry>().functions.functions) {
            if (!function.function_info) {
                auto wrapped = duckdb::make_shared_ptr<Wrapped>();
                wrapped->bind_operator = function.bind_operator;
                wrapped->columns = columns;
                function.function_info = std::move(wrapped);
                function.bind_operator = BindWrapped;
            }
        }
    }
}

struct LoadWatcher final : duckdb::ExtensionCallback {
    void OnExtensionLoaded(duckdb::DatabaseInstance &database, const std::string &name) override {
        if (name == "ducklake") {
            WrapFunctions(database);
        }
    }
};

} // namespace

void WrapLakeMaintenance(duckdb::DatabaseInstance &database) {
    duckdb::ExtensionCallback::Register(database.config, duckdb::make_shared_ptr<LoadWatcher>());
    WrapFunctions(database);
}

} // namespace stoker
