#include "executor/views/hooks/statement_writes.hpp"

#include "executor/host/result_settings.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/operator/logical_create.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_delete.hpp>
#include <duckdb/planner/operator/logical_explain.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_reset.hpp>
#include <duckdb/planner/operator/logical_set.hpp>
#include <duckdb/planner/operator/logical_simple.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

namespace stoker {

namespace {

using duckdb::CatalogType;
using Kind = StatementWrite::Kind;
using Operator = duckdb::LogicalOperatorType;

class WriteFinder {
public:
    explicit WriteFinder(duckdb::ClientContext &context) : context(context) {}

    void Visit(const duckdb::LogicalOperator &plan) {
        switch (plan.type) {
        case Operator::LOGICAL_INSERT: {
            const auto &insert = plan.Cast<duckdb::LogicalInsert>();
            return AddRows(insert.table, insert.on_conflict_info.action_type == duckdb::OnConflictAction::THROW);
        }
        case Operator::LOGICAL_DELETE:
            return AddRows(plan.Cast<duckdb::LogicalDelete>().table);
        case Operator::LOGICAL_UPDATE:
            return AddRows(plan.Cast<duckdb::LogicalUpdate>().table);
        case Operator::LOGICAL_MERGE_INTO:
            return AddRows(plan.Cast<duckdb::LogicalMergeInto>().table);
        case Operator::LOGICAL_CREATE_TABLE: {
            auto &info = *plan.Cast<duckdb::LogicalCreateTable>().info;
            return AddCreate(info.schema, info.Base().table, info.Base().on_conflict);
        }
        case Operator::LOGICAL_CREATE_VIEW: {
            const auto &create = plan.Cast<duckdb::LogicalCreate>();
            return AddCreate(*create.schema.get_mutable(), create.info->Cast<duckdb::CreateViewInfo>().view_name,
                             create.info->on_conflict);
        }
        case Operator::LOGICAL_CREATE_MACRO:
        case Operator::LOGICAL_CREATE_TYPE:
            // Even a new one may hide another.
            return AddRedefinition(!plan.Cast<duckdb::LogicalCreate>().info->temporary);
        case Operator::LOGICAL_SET:
            return AddRedefinition(IsResultSetting(plan.Cast<duckdb::LogicalSet>().name));
        case Operator::LOGICAL_RESET:
            return AddRedefinition(IsResultSetting(plan.Cast<duckdb::LogicalReset>().name));
        case Operator::LOGICAL_ALTER:
            return AddAlter(plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::AlterInfo>());
        case Operator::LOGICAL_DROP:
            return AddDrop(plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::DropInfo>());
        case Operator::LOGICAL_GET:
            return AddCall(plan.Cast<duckdb::LogicalGet>());
        case Operator::LOGICAL_EXPLAIN:
            if (plan.Cast<duckdb::LogicalExplain>().explain_type != duckdb::ExplainType::EXPLAIN_ANALYZE) {
                return;
            }
            break;
        default:
            break;
        }
        for (const auto &child : plan.children) {
            Visit(*child);
        }
    }

    std::vector<StatementWrite> writes;

private:
    void AddRedefinition(bool matters) {
        if (matters) {
            writes.push_back({Kind::DEFINITIONS});
        }
    }

    void AddRows(const duckdb::TableCatalogEntry &table, bool is_append = false) {
        writes.push_back({is_append ? Kind::APPEND : Kind::ROWS, table.ParentCatalog().GetName(),
                          table.ParentSchema().name, table.name});
    }

    void AddCreate(duckdb::SchemaCatalogEntry &schema, const std::string &name, duckdb::OnCreateConflict on_conflict) {
        if (on_conflict != duckdb::OnCreateConflict::IGNORE_ON_CONFLICT ||
            !schema.GetEntry(schema.GetCatalogTransaction(context), CatalogType::TABLE_ENTRY, name)) {
            writes.push_back({Kind::CREATE, schema.ParentCatalog().GetName(), schema.name, name});
        }
    }

    void AddAlter(const duckdb::AlterInfo &alter) {
        std::string new_name;
        if (alter.type == duckdb::AlterType::ALTER_VIEW) {
            new_name = alter.Cast<duckdb::RenameViewInfo>().new_view_name;
        } else if (alter.type == duckdb::AlterType::ALTER_TABLE) {
            const auto type = alter.Cast<duckdb::AlterTableInfo>().alter_table_type;
            if (type == duckdb::AlterTableType::SET_PARTITIONED_BY || type == duckdb::AlterTableType::SET_SORTED_BY) {
                return;
            }
            if (type == duckdb::AlterTableType::RENAME_TABLE) {
                new_name = alter.Cast<duckdb::RenameTableInfo>().new_table_name;
            }
        } else {
            return;
        }
        writes.push_back({Kind::ALTER, alter.catalog, alter.schema, alter.name});
        if (!new_name.empty()) {
            writes.push_back({Kind::CREATE, alter.catalog, alter.schema, new_name});
        }
    }

    void AddDrop(const duckdb::DropInfo &drop) {
        if (drop.type == CatalogType::SCHEMA_ENTRY) {
            const auto &database =
                drop.catalog.empty() ? duckdb::DatabaseManager::GetDefaultDatabase(context) : drop.catalog;
            writes.push_back({Kind::DROP, database, drop.name});
        } else if (drop.type == CatalogType::TABLE_ENTRY || drop.type == CatalogType::VIEW_ENTRY) {
            writes.push_back({Kind::DROP, drop.catalog, drop.schema, drop.name});
        } else {
            AddRedefinition(drop.type == CatalogType::MACRO_ENTRY || drop.type == CatalogType::TABLE_MACRO_ENTRY ||
                            drop.type == CatalogType::TYPE_ENTRY);
        }
    }

    //! It claims to be read-only, and names its table in text.
    void AddCall(const duckdb::LogicalGet &get) {
        if (get.function.name == "ducklake_add_data_files" && get.parameters.size() >= 2) {
            const auto schema = get.named_parameters.find("schema");
            writes.push_back({Kind::ROWS, get.parameters[0].ToString(),
                              schema == get.named_parameters.end() ? DEFAULT_SCHEMA : schema->second.ToString(),
                              get.parameters[1].ToString()});
        }
    }

    duckdb::ClientContext &context;
};

} // namespace

std::vector<StatementWrite> WritesOf(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan) {
    WriteFinder finder(context);
    finder.Visit(plan);
    // A name that IF EXISTS did not find is left unresolved.
    std::erase_if(finder.writes, [](const StatementWrite &write) {
        return write.kind != Kind::DEFINITIONS &&
               (write.database.empty() || (write.schema.empty() && !write.name.empty()));
    });
    return std::move(finder.writes);
}

bool ChangesDatabases(const duckdb::LogicalOperator &plan) {
    return plan.type == Operator::LOGICAL_ATTACH || plan.type == Operator::LOGICAL_DETACH ||
           (plan.type == Operator::LOGICAL_ALTER &&
            plan.Cast<duckdb::LogicalSimple>().info->Cast<duckdb::AlterInfo>().type ==
                duckdb::AlterType::ALTER_DATABASE);
}

} // namespace stoker
