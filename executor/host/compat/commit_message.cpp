#include "executor/host/compat/commit_message.hpp"

#include "executor/host/compat/table_function_call.hpp"

#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace stoker {

void SetCommitExtraInfo(duckdb::ClientContext &session, const std::string &alias, const std::string &extra_info) {
    CallTableFunction(session, SET_COMMIT_MESSAGE, {alias, duckdb::Value(), duckdb::Value()},
                      {{"extra_info", duckdb::Value(extra_info)}});
}

void DefaultCommitExtraInfo(duckdb::ClientContext &session, duckdb::LogicalGet &call, const std::string &extra_info) {
    // A copy of the plan binds again from these parameters.
    auto &given = call.named_parameters["extra_info"];
    if (!given.IsNull()) {
        return;
    }
    given = duckdb::Value(extra_info);
    duckdb::vector<duckdb::LogicalType> types;
    duckdb::vector<std::string> names;
    const duckdb::TableFunctionRef reference;
    duckdb::TableFunctionBindInput input(call.parameters, call.named_parameters, types, names, nullptr, nullptr,
                                         call.function, reference);
    call.bind_data = call.function.bind(session, input, types, names);
}

} // namespace stoker
