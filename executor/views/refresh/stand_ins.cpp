#include "executor/views/refresh/stand_ins.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/compat/bound_plans.hpp"
#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/store/store.hpp"
#include "executor/views/control/shared_sources.hpp"
#include "executor/views/plan/view_plan.hpp"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>

#include <set>

namespace stoker {
namespace {

using Names = std::map<std::string, std::string>;

constexpr const char *STATE_KEY = "stoker_stand_ins";

struct State final : duckdb::ClientContextState {
    std::weak_ptr<const Names> tables;
};

TableRef Temporary(const std::string &name) {
    return {{}, TEMP_CATALOG, DEFAULT_SCHEMA, name};
}

bool HasFallenBehind(ViewSession &session, const ViewDefinition &ancestor, const std::vector<TableRef> &sources) {
    const auto state = RunStateTable(session.connection, ancestor.Storage()).Read(ancestor);
    if (!state || state->view_id != ancestor.id || state->run == 0) {
        return true;
    }
    // Rows that were made from a stand-in are newer than the stored ones that other views read.
    bool is_behind = false;
    session.connection.WithContext([&](duckdb::ClientContext &context) {
        const auto versions = session.services.sources.VersionsIn(context, sources);
        is_behind = std::ranges::any_of(sources, [&](const TableRef &source) {
            const auto present = versions.find(source.Key());
            const auto key = ReadKey(source, ancestor.Storage());
            const auto read = state->reads.find(key);
            return present != versions.end() &&
                   (read == state->reads.end() || std::ranges::count(state->stand_ins, key) > 0 ||
                    session.services.sources.Of(source).Between(context, source, read->second, present->second,
                                                                source.database_id == ancestor.Storage().database_id) !=
                        Change::NONE);
        });
    });
    return is_behind;
}

//! With a TO table's other columns and their defaults.
std::string CreateLikeSql(duckdb::ClientContext &context, const TableRef &stored, const std::string &name) {
    const auto entry = FindTableEntry(context, stored);
    if (!entry) {
        throw SqlError("the table of its parent {} is gone", stored.Display());
    }
    duckdb::CreateTableInfo info(TEMP_CATALOG, DEFAULT_SCHEMA, name);
    info.columns = entry->GetColumns().Copy();
    info.temporary = true;
    info.on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
    return info.ToString();
}

void Substitute(duckdb::ClientContext &context, duckdb::unique_ptr<duckdb::LogicalOperator> &plan, const Names &names) {
    for (auto &child : plan->children) {
        Substitute(context, child, names);
    }
    if (plan->type != duckdb::LogicalOperatorType::LOGICAL_GET) {
        return;
    }
    auto &get = plan->Cast<duckdb::LogicalGet>();
    const auto table = get.GetTable();
    const auto name =
        table ? names.find(FoldCase(
                    TableRef{{}, table->ParentCatalog().GetName(), table->ParentSchema().name, table->name}.Sql()))
              : names.end();
    // Row ids, files and earlier snapshots are the stored table's own.
    if (name == names.end() || std::ranges::any_of(get.GetColumnIds(), &duckdb::ColumnIndex::IsVirtualColumn) ||
        !ScansPresentRows(context, get)) {
        return;
    }
    auto scan = BindTableScan(context, *FindTableEntry(context, Temporary(name->second)), get.table_index);
    scan->GetMutableColumnIds() = get.GetColumnIds();
    plan = std::move(scan);
}

} // namespace

std::vector<ViewDefinition> FindAncestorsBehind(ViewSession &session) {
    const auto &databases = session.services.databases;
    const auto catalog = session.services.store.Current();
    std::vector<ViewDefinition> behind;
    std::set<std::string> replaced;
    for (const auto &[stored, shared] : IntermediariesOf(*catalog, session.view)) {
        auto ancestor = Located(*stored, databases);
        auto sources = ancestor.sources;
        std::erase_if(sources, [&](const TableRef &source) { return std::ranges::count(shared, source) == 0; });
        if (std::ranges::any_of(sources, [&](const TableRef &source) { return replaced.contains(source.Key()); }) ||
            HasFallenBehind(session, ancestor, sources)) {
            replaced.insert(ancestor.Storage().Key());
            behind.push_back(std::move(ancestor));
        }
    }
    return behind;
}

StandIns::StandIns(ViewSession &session, const std::vector<ViewDefinition> &ancestors)
    : tables(std::make_shared<Names>()) {
    auto &connection = session.connection;
    const auto &services = session.services;
    connection.Native().context->registered_state->GetOrCreate<State>(STATE_KEY)->tables = tables;
    const auto adopt = [&](const ViewDefinition &view) {
        AdoptSessionOf(view, services.databases, services.cluster.IsShared(), connection);
    };
    for (const auto &ancestor : ancestors) {
        adopt(ancestor);
        const auto name = fmt::format("stoker_stand_in_{}", tables->size());
        std::string create;
        connection.WithContext([&](auto &context) { create = CreateLikeSql(context, ancestor.Storage(), name); });
        connection.Execute(create);
        connection.Execute(fmt::format("INSERT INTO {} BY NAME ({})", Temporary(name).Sql(),
                                       PlanView(connection, services.databases, ancestor).select));
        (*tables)[FoldCase(ancestor.Storage().Sql())] = name;
    }
    adopt(session.view);
}

void ReadStandIns(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    const auto state = input.context.registered_state->Get<State>(STATE_KEY);
    if (const auto tables = state ? state->tables.lock() : nullptr) {
        Substitute(input.context, statement.plan, *tables);
    }
}

} // namespace stoker
