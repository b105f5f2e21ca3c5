#include "executor/host/compat/without_inlining.hpp"

#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/prepared_statement_data.hpp>

#include <optional>

namespace stoker {
namespace {

constexpr const char *STATE_KEY = "stoker_without_inlining";

void RemoveInlining(duckdb::PhysicalOperator &parent) {
    for (auto &child : parent.children) {
        if (child.get().GetName() == "DUCKLAKE_INLINE_DATA") {
            child = child.get().children[0];
        }
        RemoveInlining(child);
    }
}

struct InliningRemover final : duckdb::ClientContextState {
    //! DuckDB shows the finished plan only to a state that says this.
    bool CanRequestRebind() override { return true; }

    duckdb::RebindQueryInfo OnFinalizePrepare(duckdb::ClientContext &, duckdb::PreparedStatementData &prepared,
                                              duckdb::PreparedStatementMode) override {
        if (prepared.physical_plan) {
            RemoveInlining(prepared.physical_plan->Root());
        }
        return duckdb::RebindQueryInfo::DO_NOT_REBIND;
    }
};

std::optional<duckdb::idx_t> FindLimitSetting(duckdb::ClientContext &context) {
    duckdb::ExtensionOption option;
    return duckdb::DBConfig::GetConfig(context).TryGetExtensionOption("ducklake_default_data_inlining_row_limit",
                                                                      option)
               ? std::optional(option.setting_index.GetIndex())
               : std::nullopt;
}

} // namespace

WithoutInlining::WithoutInlining(duckdb::ClientContext &context) : context(context) {
    context.registered_state->GetOrCreate<InliningRemover>(STATE_KEY);
    if (const auto limit = FindLimitSetting(context)) {
        context.config.user_settings.SetUserSetting(*limit, duckdb::Value::UBIGINT(0));
    }
}

WithoutInlining::~WithoutInlining() {
    context.registered_state->Remove(STATE_KEY);
    if (const auto limit = FindLimitSetting(context)) {
        context.config.user_settings.ClearSetting(*limit);
    }
}

} // namespace stoker
