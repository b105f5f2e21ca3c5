#include "executor/host/compat/inlined_reads.hpp"

#include "executor/host/compat/lake_transaction.hpp"

#include <duckdb/main/client_context_state.hpp>

#include <algorithm>
#include <utility>

namespace stoker {
namespace {

struct InlinedReads final : duckdb::ClientContextState {
    void QueryBegin(duckdb::ClientContext &context) override {
        is_reading = context.GetCurrentQuery().find(" inlined_data\nWHERE ") != std::string::npos;
    }

    void QueryEnd(duckdb::ClientContext &context, duckdb::optional_ptr<duckdb::ErrorData> error) override {
        if (!std::exchange(is_reading, false) || !error || !error->HasError() ||
            MetadataOf(context).kind != MetadataKind::POSTGRES) {
            return;
        }
        // The exception ends DuckDB's loop over the hooks.
        const auto states = context.registered_state->States();
        const auto own = std::ranges::find_if(states, [&](const auto &state) { return state.get() == this; });
        std::for_each(std::next(own), states.end(), [&](const auto &state) { state->QueryEnd(context, error); });
        error->Throw("Failed to read inlined data from DuckLake: ");
    }
    using ClientContextState::QueryEnd;

    bool is_reading = false;
};

} // namespace

void ThrowOnFailedInlinedReads(duckdb::ClientContext &metadata_context) {
    metadata_context.registered_state->GetOrCreate<InlinedReads>("stoker_inlined_reads");
}

} // namespace stoker
