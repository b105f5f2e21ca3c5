#include "executor/source/hooks/commit_labels.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/commit_message.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/host_hooks.hpp"
#include "executor/host/planner_passes.hpp"
#include "executor/host/session.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/source/ducklake/commit_label.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace stoker {
namespace {

using duckdb::AttachedDatabase;
using duckdb::ClientContext;

constexpr const char *STATE_KEY = "stoker_commit_labels";

//! A virtual group's commits are its active member's.
std::string WriterGroup(ClientContext &context) {
    const std::string name = SessionGroup(context);
    const auto runtime = FindRuntime(*context.db);
    const auto catalog = runtime ? runtime->Catalog() : nullptr;
    const GroupDefinition *group = catalog ? catalog->FindGroup(name) : nullptr;
    return group ? group->ActiveKey() : FoldCase(name);
}

//! Which lakes have `require_commit_message` on. Any label would satisfy it, so there only the user's is added to.
//! DuckLake reads the option at ATTACH and changes it in set_option, and so does this. Thread-safe.
class MessageRules {
public:
    bool RequiresMessage(AttachedDatabase &lake) {
        std::unique_lock lock(mutex);
        if (const auto known = by_lake.find(lake.oid); known != by_lake.end()) {
            return known->second;
        }
        lock.unlock();
        try {
            const std::string sql =
                fmt::format("FROM ducklake_options({}) WHERE option_name = 'require_commit_message' AND value = 'true'",
                            QuoteString(lake.GetName()));
            const bool is_required = Connections(lake.GetDatabase()).Open().Query(sql)->RowCount() > 0;
            lock.lock();
            return by_lake[lake.oid] = is_required;
        } catch (const std::exception &) {
            // No other session sees a lake that this transaction attached. That must not fail the user's write.
            return false;
        }
    }

    void Forget() {
        const std::scoped_lock lock(mutex);
        by_lake.clear();
    }

private:
    std::mutex mutex;
    std::map<duckdb::idx_t, bool> by_lake;
};

class Labeller final : public duckdb::ClientContextState {
public:
    explicit Labeller(duckdb::shared_ptr<MessageRules> rules) : rules(std::move(rules)) {}

    void OnPlan(ClientContext &context, duckdb::LogicalOperator &plan, duckdb::StatementProperties &properties) {
        if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
            OnCall(context, plan.Cast<duckdb::LogicalGet>(), properties);
        }
        for (const auto &child : plan.children) {
            OnPlan(context, *child, properties);
        }
    }

    void LabelWrites(ClientContext &context, const duckdb::StatementProperties &properties) {
        for (const auto &[alias, modification] : properties.modified_databases) {
            Label(context, alias);
        }
    }

    duckdb::RebindQueryInfo OnExecutePrepared(ClientContext &context, duckdb::PreparedStatementCallbackInfo &info,
                                              duckdb::RebindQueryInfo) override {
        LabelWrites(context, info.prepared_statement.properties);
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }

    void TransactionBegin(duckdb::MetaTransaction &, ClientContext &) override {
        labels.clear();
        users_own.clear();
    }

    void TransactionCommit(duckdb::MetaTransaction &, ClientContext &) override {
        if (std::exchange(sets_option, false)) {
            rules->Forget();
        }
    }

private:
    void OnCall(ClientContext &context, duckdb::LogicalGet &call, duckdb::StatementProperties &properties) {
        const std::string &name = call.function.name;
        if (call.parameters.empty() ||
            (name != SET_COMMIT_MESSAGE && name != "ducklake_add_data_files" && name != "ducklake_set_option")) {
            return;
        }
        // These do not say that they write, so a prepared one must come this way each time.
        properties.always_require_rebind = true;
        if (name == SET_COMMIT_MESSAGE) {
            AddToUsersMessage(context, call);
        } else if (name == "ducklake_set_option") {
            sets_option = true;
        } else {
            Label(context, call.parameters.front().ToString());
        }
    }

    void AddToUsersMessage(ClientContext &context, duckdb::LogicalGet &call) {
        if (const auto *lake = FindLake(context, call.parameters.front().ToString())) {
            users_own.insert(lake->oid);
        }
        if (const std::string group = WriterGroup(context); group != DEFAULT_GROUP) {
            DefaultCommitExtraInfo(context, call, CommitLabel(group));
        }
    }

    void Label(ClientContext &context, const std::string &alias) {
        auto *lake = FindLake(context, alias);
        if (!lake || users_own.contains(lake->oid)) {
            return;
        }
        const std::string group = WriterGroup(context);
        std::string &label = labels.try_emplace(lake->oid, DEFAULT_GROUP).first->second;
        if (label != group && !rules->RequiresMessage(*lake)) {
            SetCommitExtraInfo(context, lake->GetName(), CommitLabel(group));
            label = group;
        }
    }

    const duckdb::shared_ptr<MessageRules> rules;
    //! These are of the open transaction, by lake.
    std::map<duckdb::idx_t, std::string> labels;
    std::set<duckdb::idx_t> users_own;
    bool sets_option = false;
};

void LabelStatement(duckdb::PlannerExtensionInput &input, duckdb::BoundStatement &statement) {
    const auto labeller = input.context.registered_state->Get<Labeller>(STATE_KEY);
    if (labeller && statement.plan) {
        auto &properties = input.binder.GetStatementProperties();
        labeller->OnPlan(input.context, *statement.plan, properties);
        labeller->LabelWrites(input.context, properties);
    }
}

} // namespace

void RegisterCommitLabels(duckdb::ExtensionLoader &loader) {
    WatchConnections(loader.GetDatabaseInstance(),
                     [rules = duckdb::make_shared_ptr<MessageRules>()](ClientContext &context) {
                         context.registered_state->GetOrCreate<Labeller>(STATE_KEY, rules);
                     });
    RegisterPass(loader.GetDatabaseInstance(), PostBindPass::LABEL_COMMITS, LabelStatement);
}

} // namespace stoker
