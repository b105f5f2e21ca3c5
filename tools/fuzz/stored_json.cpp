#include "catalog/stored_definition.hpp"
#include "catalog/table_ref.hpp"
#include "common/sql_error.hpp"
#include "executor/views/control/run_state.hpp"
#include "tools/fuzz/check.hpp"

namespace stoker::fuzz {
namespace {

void CheckDefinition(std::string_view kind, std::string_view body) {
    StoredDefinition stored{std::string(kind), "key", std::string(body)};
    try {
        stored = Encode(Decode(stored));
    } catch (const SqlError &) {
        return;
    }
    Check(Encode(Decode(stored)).body == stored.body, "a definition that was read is written and read back the same");
}

void CheckRunState(std::string_view body) {
    const TableRef storage{"id", "lake", "main", "view"};
    RunState state;
    try {
        state = DecodeRunState(std::string(body), storage);
    } catch (const std::exception &) {
        return;
    }
    const auto text = EncodeRunState(state);
    Check(EncodeRunState(DecodeRunState(text, storage)) == text,
          "a run state that was read is written and read back the same");
}

} // namespace
} // namespace stoker::fuzz

//! The first line is the kind of definition, or `state`. The rest is its JSON.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const auto text = stoker::fuzz::AsText(data, size);
    const auto kind = text.substr(0, text.find('\n'));
    const auto body = text.substr(kind.size());
    if (kind == "state") {
        stoker::fuzz::CheckRunState(body);
    } else {
        stoker::fuzz::CheckDefinition(kind, body);
    }
    return 0;
}
