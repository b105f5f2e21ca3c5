#include "executor/host/background_marks.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace stoker {

namespace {

constexpr const char *MARK_KEY = "stoker_background";

thread_local bool is_background_thread = false;
//! How many scopes and background tasks this thread is inside.
thread_local int background_depth = 0;

//! DuckLake opens connections inside a statement, on whichever thread runs it. Those must be known for ours too.
struct BackgroundMark final : duckdb::ClientContextState {
    void OnTaskStart(duckdb::ClientContext &) override { background_depth++; }
    void OnTaskStop(duckdb::ClientContext &) override { background_depth--; }
};

} // namespace

BackgroundScope::BackgroundScope() {
    background_depth++;
}

BackgroundScope::~BackgroundScope() {
    background_depth--;
}

void MarkBackgroundThread() {
    is_background_thread = true;
}

bool IsBackgroundThread() {
    return is_background_thread;
}

bool InBackgroundWork() {
    return is_background_thread || background_depth > 0;
}

bool IsBackground(duckdb::ClientContext &context) {
    return context.registered_state->Get<BackgroundMark>(MARK_KEY) != nullptr;
}

void MarkBackground(duckdb::ClientContext &context) {
    context.registered_state->GetOrCreate<BackgroundMark>(MARK_KEY);
}

} // namespace stoker
